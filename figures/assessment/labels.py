"""The labels of a transfer study: one row for each figure, and the prompt trace of its failures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from ...data.diagram import Author
from ...data.schema import naming_file
from ...runtime.versions import FORMAT_VERSION, refuse_newer
from ..selection import DIMENSIONS
from .table import Row, Spellings, format_table, read_table

Label = Literal["correct", "contradicted", "ambiguous", "omitted", "cannot_judge"]
CentralError = Literal["yes", "no", "uncertain"]
LABELS: tuple[Label, ...] = get_args(Label)
PROPOSITION_ISSUE = "proposition_issue"
DIAGNOSES = {
    "explicit": "Explicit requirement",
    "partial": "Partial or unbound requirement",
    "absent": "Absent critical requirement",
    "scope_mismatch": "Scope mismatch",
}


@dataclass(frozen=True)
class Assessment:
    paper: str
    skill: str
    repetition: int
    labels: tuple[str, ...]
    """One of `LABELS` for each required relation."""
    central_error: CentralError
    unsupported: int | None
    """None when uncertain."""
    rank: int | None = None
    ratings: dict[str, int] = field(default_factory=dict)
    labelled_by: Author | None = None
    notes: str = ""


@dataclass(frozen=True)
class Trace:
    paper: str
    diagnosis: str


def read_assessments(path: Path) -> list[Assessment]:
    rows = read_table(path, ("paper", "skill", "repetition", "relation_1", "central_error", "unsupported"))
    papers, skills = Spellings(), Spellings()
    units: dict[tuple[str, str, int], Assessment] = {}
    relations: dict[str, int] = {}
    for row in rows:
        unit = _assessment(row, papers(row.text("paper")), skills(row.text("skill")))
        if units.setdefault((unit.paper, unit.skill, unit.repetition), unit) is not unit:
            raise row.error(f"a second row for {unit.paper}, {unit.skill}, repetition {unit.repetition}")
        if (count := relations.setdefault(unit.paper, len(unit.labels))) != len(unit.labels):
            raise row.error(
                f"{len(unit.labels)} relations are labelled, but {count} in {unit.paper}'s first row"
            )
    return list(units.values())


def _assessment(row: Row, paper: str, skill: str) -> Assessment:
    version = row.integer("format_version", 1) if row.has("format_version") else 1
    with naming_file(row.place):
        refuse_newer(version)
    numbers = [
        name.removeprefix("relation_") for name in row.cells if name.startswith("relation_") and row.has(name)
    ]
    last = max((int(number) for number in numbers if number.isdecimal()), default=1)
    labels = tuple(row.choice(f"relation_{k}", (*LABELS, PROPOSITION_ISSUE)) for k in range(1, last + 1))
    if PROPOSITION_ISSUE in labels:
        raise row.error(
            f"proposition {labels.index(PROPOSITION_ISSUE) + 1} of {paper} is flagged as faulty. "
            "Correct it, and label it again in all of that paper's figures, before comparing skills."
        )
    return Assessment(
        paper=paper,
        skill=skill,
        repetition=row.integer("repetition", 0),
        labels=labels,
        central_error=row.choice("central_error", get_args(CentralError)),
        unsupported=None if row.text("unsupported").lower() == "uncertain" else row.integer("unsupported", 0),
        rank=row.integer("rank", 1) if row.has("rank") else None,
        ratings={name: row.integer(name, 1, 5) for name in DIMENSIONS if row.has(name)},
        labelled_by=row.choice("labelled_by", get_args(Author)) if row.has("labelled_by") else None,
        notes=row.cells.get("notes", ""),
    )


def format_assessments(units: Sequence[Assessment]) -> str:
    relations = [f"relation_{k + 1}" for k in range(max(len(unit.labels) for unit in units))]
    rows = [
        {name: value for name, value in vars(unit).items() if name not in ("labels", "ratings")}
        | dict(zip(relations, unit.labels, strict=False))
        | unit.ratings
        | {"unsupported": "uncertain" if unit.unsupported is None else unit.unsupported}
        | {"format_version": FORMAT_VERSION}
        for unit in units
    ]
    details = ["central_error", "unsupported", "rank", *DIMENSIONS, "labelled_by", "notes", "format_version"]
    return format_table(rows, ["paper", "skill", "repetition", *relations, *details])


def read_trace(path: Path, units: Sequence[Assessment]) -> list[Trace]:
    """Each row must diagnose a different relation that the assessments label as not correct."""
    untraced = {
        (unit.paper.casefold(), unit.skill.casefold(), unit.repetition, number): (unit.paper, label)
        for unit in units
        for number, label in enumerate(unit.labels, 1)
        if label != "correct"
    }
    traces = []
    for row in read_table(path, ("paper", "skill", "repetition", "relation", "diagnosis")):
        names = row.text("paper").casefold(), row.text("skill").casefold()
        key = (*names, row.integer("repetition", 0), row.integer("relation", 1))
        if key not in untraced:
            raise row.error(
                "this relation is traced twice, labelled correct, or missing from the assessments"
            )
        paper, label = untraced.pop(key)
        if row.has("label") and row.choice("label", LABELS) != label:
            raise row.error(f"the assessments label this relation {label}")
        traces.append(Trace(paper, row.choice("diagnosis", DIAGNOSES)))
    return traces
