"""Design and draw figures into an archive."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from PIL import Image

from ...data.files import read_bytes
from ...data.images import encode_image, load_image
from ...runtime.atomic import write_bytes
from ...runtime.errors import UserError
from ..compiler import compile_prompt
from ..contract import Contract
from ..records import Stored, digest, dump_record, read_record, write_record
from ..render import render
from ..skill import Skill
from ..source import PaperText
from .archive import Archive, Manifest
from .asking import Asker
from .designer import Method, design, within_limit
from .ledger import Ledger, Models

_MAX_PNG_BYTES = 200_000_000


class DrawnFigure(Stored):
    """Written last, so its presence means that the figure's folder is whole."""

    key: str
    sha256: str
    """Of figure.png."""
    contract: Contract | None = None


class Failure(Stored):
    problems: tuple[str, ...]


def has_failed(archive: Archive, key: str) -> bool:
    return (archive.figure_folder(key) / "failure.json").is_file()


def find_figure(archive: Archive, key: str) -> DrawnFigure | None:
    path = archive.figure_folder(key) / "figure.json"
    return read_record(DrawnFigure, path) if path.is_file() else None


def load_figure(archive: Archive, figure: DrawnFigure) -> Image.Image:
    path = archive.figure_folder(figure.key) / "figure.png"
    content = read_bytes(path, _MAX_PNG_BYTES)
    if hashlib.sha256(content).hexdigest() != figure.sha256:
        raise UserError(f"{path}: changed since it was drawn")
    return load_image(content)


@dataclass(frozen=True)
class Studio:
    archive: Archive
    asker: Asker
    method: Method

    def draw(self, key: str, paper: PaperText, skill: Skill, names: Sequence[str] = ()) -> DrawnFigure:
        return find_figure(self.archive, key) or self.produce(
            key, design(self.asker, f"{key}.design", paper, skill, self.method, names)
        )

    def produce(self, key: str, plan: Contract | str) -> DrawnFigure:
        folder = self.archive.figure_folder(key)
        contract = None if isinstance(plan, str) else plan
        if contract:
            write_record(folder / "contract.json", contract)
        if contract and self.method.renderer == "builtin":
            files = render(contract, ("svg", "pdf", "png", "drawio"))
        else:
            prompt = plan if isinstance(plan, str) else within_limit(compile_prompt(plan))
            write_bytes(folder / "prompt.txt", prompt.encode())
            files = {"png": encode_png(self.asker.image(f"{key}.image", prompt))}
        for suffix, content in files.items():
            write_bytes(folder / f"figure.{suffix}", content)
        figure = DrawnFigure(key=key, sha256=hashlib.sha256(files["png"]).hexdigest(), contract=contract)
        write_record(folder / "figure.json", figure)
        return figure

    def give_up(self, key: str, problems: Sequence[str]) -> Failure:
        failure = Failure(problems=tuple(problems))
        write_record(self.archive.figure_folder(key) / "failure.json", failure)
        return failure


def encode_png(image: Image.Image) -> bytes:
    """The pixels alone: an image model may leave its prompt in a file's metadata."""
    return encode_image(Image.frombytes(image.mode, image.size, image.tobytes()))


@dataclass(frozen=True)
class Run:
    """Where a run is kept, which models it calls, and how many calls it may make over all its launches."""

    out: Path
    models: Models
    method: Method = field(default_factory=Method)
    budget: int | None = None
    report: Callable[[str], None] = lambda message: None

    @contextmanager
    def open(
        self, manifest: Manifest, papers: Sequence[PaperText], skills: Sequence[Skill]
    ) -> Iterator[Studio]:
        archive = Archive(self.out)
        settings = manifest.settings | self.models.frozen() | asdict(self.method)
        with archive.running(manifest.model_copy(update={"settings": settings}), papers, skills):
            ledger = Ledger(archive.calls, self.models, self.budget, self.report)
            yield Studio(archive, Asker(ledger, first_outputs_only=manifest.kind == "transfer"), self.method)
            write_record(self.out / "account.json", ledger.account())
            self.report(str(ledger.account()))


def draw_paper(run: Run, paper: PaperText, skill: Skill) -> Path:
    """One figure for one paper. Returns the figure's folder."""
    manifest = Manifest(kind="draw", settings={}, papers={"paper": paper.sha256}, skills={"skill": skill.id})
    with run.open(manifest, [paper], [skill]) as studio:
        return studio.archive.figure_folder(studio.draw("method", paper, skill).key)


def draw_contract(run: Run, contract: Contract) -> Path:
    """Have the image model draw a finished contract. Returns the figure's folder."""
    manifest = Manifest(
        kind="draw", settings={"contract": digest(dump_record(contract))}, papers={}, skills={}
    )
    with run.open(manifest, [], []) as studio:
        return studio.archive.figure_folder(studio.produce("method", contract).key)
