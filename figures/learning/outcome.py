"""What an adaptation run leaves for later runs and for analysis."""

from pathlib import Path

from ...runtime.errors import UserError
from ..records import Stored, read_record
from ..selection import Comparison
from ..skill import Edit, Skill, read_skill
from .archive import MANIFEST, Archive

RESULT = "result.json"


class Proposal(Stored):
    skill: str
    parent: str
    policy: str
    edits: tuple[Edit, ...]


class AdaptResult(Stored):
    parent: str
    candidates: tuple[str, str]
    competition: Comparison | None = None
    """None if the two skills are the same, when a win could only be noise. Likewise `acceptance`."""
    acceptance: Comparison | None = None
    skill: str
    """The skill that stands at the end."""
    policy_promoted: bool


def read_outcome(run: Path) -> AdaptResult:
    Archive(run).manifest("adapt")
    if not (run / RESULT).is_file():
        raise UserError(f"{run}: this run has not finished; repeat its command to resume it")
    return read_record(AdaptResult, run / RESULT)


def skills_at(path: Path) -> list[Skill]:
    """One skill, or an adaptation run's parent and all its candidates, rejected ones included."""
    if not (path / MANIFEST).is_file():
        return [read_skill(path)]
    outcome, archive = read_outcome(path), Archive(path)
    used = {"papers": read_skill(path / "skill.json").papers}
    return [archive.skill(id).model_copy(update=used) for id in (outcome.parent, *outcome.candidates)]
