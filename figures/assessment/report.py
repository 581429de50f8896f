"""The analysis as Markdown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from ...data.text import markdown_table
from ...runtime.errors import UserError
from ..selection import DIMENSIONS, Comparison
from .labels import DIAGNOSES, LABELS, Assessment, Trace
from .measures import Matrix


def _section(title: str, header: Sequence[str], rows: Sequence[Sequence[object]], note: str = "") -> str:
    return "\n\n".join(filter(None, [f"## {title}", markdown_table(header, rows), note]))


def _correct(units: Sequence[Assessment]) -> str:
    labels = [label for unit in units for label in unit.labels]
    return f"{labels.count('correct')}/{len(labels)}"


def _errors(units: Sequence[Assessment]) -> str:
    statuses = Counter(unit.central_error for unit in units)
    return f"{statuses['yes']} / {statuses['uncertain']}"


def transfer_table(matrix: Matrix) -> str:
    rows = []
    for skill in matrix.skills:
        cells = [matrix.cells[skill, paper] for paper in matrix.papers]
        counts = [unit.unsupported for cell in cells for unit in cell]
        unsupported = f"{sum(count or 0 for count in counts)}{'+?' if None in counts else ''}"
        scores = f"{float(100 * matrix.macro(skill)):.2f}", f"{float(100 * matrix.gain(skill)):+.2f}"
        gate = "parent" if skill == matrix.parent else "no" if matrix.objections(skill) else "yes"
        rows.append([skill, *map(_correct, cells), *scores, *map(_errors, cells), unsupported, gate])
    errors = [f"{paper} errors" for paper in matrix.papers]
    labels = Counter(label for unit in matrix.units for label in unit.labels)
    notes = [
        "Errors are central errors: confirmed / uncertain.",
        f"Of {labels.total()} labels: "
        + ", ".join(f"{labels[n]} {n.replace('_', ' ')}" for n in LABELS)
        + ".",
    ]
    if by_model := sum(unit.labelled_by == "model" for unit in matrix.units):
        notes.append(f"{by_model} of {len(matrix.units)} figures are model-labelled.")
    header = ["Skill", *matrix.papers, "Macro (%)", "Gain", *errors, "Unsupported", "Passes gate"]
    return _section("Required relations correct", header, rows, "\n".join(notes))


def gate_table(matrix: Matrix) -> str:
    candidates = [skill for skill in matrix.skills if skill != matrix.parent]
    rows = [[skill, objection] for skill in candidates for objection in matrix.objections(skill) or ["none"]]
    return _section("Continuation gate", ["Skill", "Objection"], rows) if rows else ""


def relation_table(matrix: Matrix, names: Mapping[str, Sequence[str]]) -> str:
    rows = []
    for paper in matrix.papers:
        columns = list(zip(*(unit.labels for unit in matrix.units if unit.paper == paper), strict=True))
        if paper in names and len(names[paper]) != len(columns):
            raise UserError(f"{paper} has {len(names[paper])} propositions, but {len(columns)} are labelled")
        for index, labels in enumerate(columns):
            name = f"{index + 1} {names[paper][index]}" if paper in names else index + 1
            rows.append([paper, name, f"{labels.count('correct')}/{len(labels)}"])
    return _section("Each relation, over all skills", ["Paper", "Relation", "Correct"], rows)


def rating_table(matrix: Matrix) -> str:
    rated = [name for name in DIMENSIONS if any(name in unit.ratings for unit in matrix.units)]
    if not rated and not any(unit.rank for unit in matrix.units):
        return ""
    rows = []
    for skill in matrix.skills:
        cells = [matrix.cells[skill, paper] for paper in matrix.papers]
        ranks = [", ".join(str(unit.rank or "-") for unit in cell) for cell in cells]
        ratings = [[u.ratings[name] for cell in cells for u in cell if name in u.ratings] for name in rated]
        rows.append([skill, *ranks, *(f"{median(values):g}" if values else "-" for values in ratings)])
    header = ["Skill", *(f"{paper} ranks" for paper in matrix.papers), *(f"Median {name}" for name in rated)]
    return _section("Secondary assessments", header, rows, "A rank is within one paper, and 1 is best.")


def trace_table(matrix: Matrix, traces: Sequence[Trace]) -> str:
    counts = Counter((trace.diagnosis, trace.paper) for trace in traces)
    rows = []
    for diagnosis, name in DIAGNOSES.items():
        by_paper = [counts[diagnosis, paper] for paper in matrix.papers]
        rows.append([name, *by_paper, sum(by_paper)])
    failures = sum(label != "correct" for unit in matrix.units for label in unit.labels)
    note = f"{len(traces)} of the {failures} labels that are not correct have been traced."
    return _section("Prompt trace", ["Diagnosis", *matrix.papers, "Total"], rows, note)


def order_table(comparisons: Sequence[Comparison]) -> str:
    rows = [
        [
            c.paper,
            c.judge,
            *(o["overall"] for o in c.orders),
            c.preference,
            ", ".join(c.changed_by_order) or "none",
        ]
        for c in comparisons
    ]
    overall = sum("overall" in c.changed_by_order for c in comparisons)
    changed = sum(len(c.changed_by_order) for c in comparisons) - overall
    note = (
        f"The order changed the overall winner in {overall} of {len(comparisons)} pairs, and {changed} of "
        f"{sum(len(c.orders[0]) - 1 for c in comparisons)} dimension-level comparisons, counting ties."
    )
    header = ["Paper", "Judge", "Incumbent first", "Challenger first", "Preference", "Changed by order"]
    return _section("Order consistency", header, rows, note)
