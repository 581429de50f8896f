"""The offline assessment page, and the way from its answers back to skills.

The page holds no skill name, prompt or file name.
"""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import jinja2
from pydantic import Field

from ...data.diagram import Author
from ...runtime.errors import UserError
from ...runtime.versions import FORMAT_VERSION
from ..learning.studio import encode_png, load_figure
from ..records import RuleError, Stored, StrictRecord, Text, read_record
from ..selection import DIMENSIONS
from .keys import Key, origins, read_keys, write_key
from .labels import LABELS, PROPOSITION_ISSUE, Assessment, CentralError, Label
from .propositions import Proposition
from .study import Study, undrawn


class Judgement(StrictRecord):
    label: Label | None = None
    issue: bool = False


class FigureAnswers(StrictRecord):
    relations: list[Judgement]
    central_error: CentralError | None = None
    unsupported: Annotated[int, Field(ge=0)] | Literal["uncertain"] | None = None
    ratings: dict[str, Annotated[int, Field(ge=1, le=5)]] = Field(default_factory=dict)
    rank: int | None = None
    notes: Text = ""


class Answers(Stored):
    package: str = Field(pattern="^[0-9a-f]{16}$")
    labelled_by: Author
    figures: dict[str, FigureAnswers]


def build_page(study: Study, propositions: Mapping[str, list[Proposition]]) -> str:
    for name, paper in study.papers.items():
        if unknown := {block for item in propositions[name] for block in item.blocks} - set(paper.by_id):
            raise UserError(
                f"a proposition for '{name}' cites {min(unknown)}, which is not one of its blocks"
            )
    if not study.figures:
        raise UserError(f"{study.archive.path}: every design failed, so there is no figure to assess")
    key = write_key(study, propositions)
    figures = [
        {
            "name": name,
            "paper": cell.paper,
            "png": base64.b64encode(encode_png(load_figure(study.archive, study.figures[cell]))).decode(),
        }
        for name, cell in key.figures.items()
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")), autoescape=True
    )
    return templates.get_template("page.html").render(
        package=key.package,
        origins={package: origins(key, other) for package, other in read_keys(study).items()},
        format_version=FORMAT_VERSION,
        papers=study.papers,
        propositions=propositions,
        figures=figures,
        labels=LABELS,
        dimensions=DIMENSIONS,
    )


def collect(study: Study, path: Path) -> list[Assessment]:
    """The saved answers, with each figure's skill restored."""
    answers = read_record(Answers, path)
    key = read_keys(study).get(answers.package)
    if key is None:
        raise UserError(
            f"{path}: these answers are for a page of another run, of other pictures, or whose key "
            f"keys/{answers.package}.json is gone, so it is unknown which figures they speak of"
        )
    if problems := [
        f"{name} {problem}" for name in key.figures for problem in _gaps(name, key, answers.figures)
    ]:
        raise RuleError(f"{path} is incomplete; load it into the page and finish it", problems)
    units = {cell: undrawn(cell, len(key.propositions[cell.paper])) for cell in study.cells}
    for name, cell in key.figures.items():
        given = answers.figures[name]
        units[cell] = Assessment(
            paper=cell.paper,
            skill=cell.skill,
            repetition=cell.repetition,
            labels=tuple(PROPOSITION_ISSUE if item.issue else str(item.label) for item in given.relations),
            central_error=given.central_error or "uncertain",
            unsupported=given.unsupported if isinstance(given.unsupported, int) else None,
            rank=given.rank,
            ratings={dimension: given.ratings[dimension] for dimension in DIMENSIONS},
            labelled_by=answers.labelled_by,
            notes=given.notes,
        )
    return list(units.values())


def _gaps(name: str, key: Key, answers: Mapping[str, FigureAnswers]) -> Sequence[str]:
    paper, given = key.figures[name].paper, answers.get(name)
    if given is None or len(given.relations) != len(key.propositions[paper]):
        return ["has no answers to these propositions"]
    blank = [f"relation {n}" for n, item in enumerate(given.relations, 1) if not (item.label or item.issue)]
    blank += [field for field in ("central_error", "unsupported", "rank") if getattr(given, field) is None]
    blank += [dimension for dimension in DIMENSIONS if dimension not in given.ratings]
    rivals = [other for other, cell in key.figures.items() if cell.paper == paper and other != name]
    tied = [
        other for other in rivals if given.rank and other in answers and answers[other].rank == given.rank
    ]
    return [
        *([f"lacks {', '.join(blank)}"] if blank else []),
        *(f"has the same rank as {other}" for other in tied),
    ]
