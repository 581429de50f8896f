"""A run's folder. Every file is written whole, so a run can be killed at any moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ...runtime.errors import UserError
from ...runtime.runs import exclusive
from ..records import Stored, StrictRecord, read_record, write_record
from ..skill import Skill, read_skill
from ..source import PaperText

MANIFEST = "study.json"
Kind = Literal["draw", "adapt", "transfer"]


class Cell(StrictRecord):
    """One figure of the transfer matrix."""

    paper: str
    skill: str
    repetition: int

    @property
    def key(self) -> str:
        return f"{self.paper}-{self.skill}-r{self.repetition}"


class Manifest(Stored):
    """What is frozen before the first call."""

    kind: Kind
    settings: dict[str, Any]
    papers: dict[str, str]
    """Content hashes by name. So are `skills`."""
    skills: dict[str, str]
    schedule: tuple[Cell, ...] = ()


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.calls = path / "calls"

    def manifest(self, kind: Kind) -> Manifest:
        if not (self.path / MANIFEST).is_file():
            raise UserError(f"{self.path}: not a folder written by `figures {kind}`")
        manifest = read_record(Manifest, self.path / MANIFEST)
        if manifest.kind != kind:
            raise UserError(f"{self.path}: written by `figures {manifest.kind}`, not `figures {kind}`")
        return manifest

    @contextmanager
    def running(
        self, manifest: Manifest, papers: Sequence[PaperText], skills: Sequence[Skill]
    ) -> Iterator[None]:
        """Start the run, or resume it if it is the same one, and keep other launches out meanwhile."""
        started = (self.path / MANIFEST).is_file()
        if not started and any(not file.name.startswith(".") for file in self.path.glob("*")):
            raise UserError(f"{self.path}: holds other files; choose a new or empty folder")
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusive(self.path / ".lock", f"{self.path}: another run is using this folder"):
            # Until something is paid for, a mistyped setting can still be corrected.
            if any(self.calls.glob("[!.]*.json")):
                self._require_same(manifest)
            write_record(self.path / MANIFEST, manifest)
            for paper in papers:
                write_record(self._paper_path(paper.sha256), paper)
            for skill in skills:
                self.keep(skill)
            yield

    def keep(self, skill: Skill) -> None:
        if not (path := self._skill_path(skill.id)).exists():
            write_record(path, skill)

    def skill(self, id: str) -> Skill:
        skill = read_skill(self._skill_path(id))
        if skill.id != id:
            raise UserError(f"{self._skill_path(id)}: changed since it was archived")
        return skill

    def paper(self, sha256: str) -> PaperText:
        return read_record(PaperText, self._paper_path(sha256))

    def figure_folder(self, key: str) -> Path:
        return self.path / "figures" / key

    def _skill_path(self, id: str) -> Path:
        return self.path / "skills" / f"{id}.json"

    def _paper_path(self, sha256: str) -> Path:
        return self.path / "papers" / f"{sha256[:16]}.json"

    def _require_same(self, manifest: Manifest) -> None:
        old, new = (
            {"papers": list(m.papers.items()), "skills": m.skills, **m.settings}
            for m in (self.manifest(manifest.kind), manifest)
        )
        if changed := [name for name in new if old.get(name) != new[name]]:
            raise UserError(
                f"{self.path}: this run was started with other {', '.join(changed)} (see {MANIFEST}). "
                "Repeat the first command to resume it, or choose a new folder."
            )


def require_distinct(papers: Sequence[PaperText]) -> None:
    for index, paper in enumerate(papers):
        for other in papers[:index]:
            if paper.sha256 == other.sha256:
                raise UserError(
                    f"'{other.name}' and '{paper.name}' are the same paper; each must be different"
                )
