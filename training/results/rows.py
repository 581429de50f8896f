"""One model's row of a run's table, and how it compares with the others on the same diagrams."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...data.native import write_native
from ...data.splits import Example
from ...eval.intervals import bootstrap
from ...eval.report import write_report
from ...eval.score import ImageScore, Scores, score_image
from ...eval.submission import Claims, Submission
from ...runtime.atomic import write_json, write_text
from ...runtime.runs import PHASES
from ...workflow.agents import Result

ROW_FILE = "row.json"
CONTROLS = ("blank", "rule", "tracer")

Row = dict[str, Any]


def scored_row(results: Sequence[Result], examples: Sequence[Example]) -> tuple[Row, Scores]:
    per_image = {
        example.name: score_image(Submission.from_diagram(example.diagram), _submission(result))
        for example, result in zip(examples, results, strict=True)
    }
    scores = Scores(per_image)
    row = {
        "scores": scores.summary(),
        "asked": sum(result.asked for result in results),
        "unusable": sum(len(result.problems) for result in results),
        "diagrams": [_outcome(image) for image in per_image.values() if image.label.components],
    }
    return row, scores


def write_row(
    folder: Path, results: Sequence[Result], examples: Sequence[Example], names_given: bool
) -> None:
    """The predictions, the report, and last the row, whose presence means that the folder is whole."""
    problems = []
    for example, result in zip(examples, results, strict=True):
        write_native(folder / "predictions" / f"{example.name}.json", result.diagram)
        problems += [{"diagram": example.name, **asdict(problem)} for problem in result.problems]
    write_text(
        folder / "problems.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in problems)
    )
    row, scores = scored_row(results, examples)
    write_report(folder, scores, {example.name: example.image for example in examples})
    if names_given:
        row["scores"]["name_accuracy"] = None
    write_json(folder / ROW_FILE, row)


def compared(rows: Mapping[str, Row], best: str | None) -> dict[str, Row]:
    """The rows with each phase's gain in S3 over the one before, and the best one's over each control."""
    summaries = {name: {key: row[key] for key in row if key != "diagrams"} for name, row in rows.items()}
    phases = [phase for phase in ("base", *PHASES) if phase in rows]
    for before, after in pairwise(phases):
        summaries[after]["gain"] = _gain(rows[before], rows[after])
    if best:
        summaries[best]["over"] = {name: _gain(rows[name], rows[best]) for name in CONTROLS if name in rows}
    for phase in phases if "tracer" in rows else ():
        summaries[phase] |= _corrections(rows["tracer"], rows[phase])
    return summaries


def _submission(result: Result) -> Submission:
    """A component with no usable answer gets claims that no label has, or it would score as a sink."""
    submission = Submission.from_diagram(result.diagram)
    claims = (
        Claims((-1, -1), (i,), ()) if result.diagram.components[i].unanswered else own
        for i, own in enumerate(submission.ports)
    )
    return replace(submission, ports=tuple(claims))


def _outcome(image: ImageScore) -> dict[str, Any]:
    """Edges are named by the boxes that all rows share."""
    edges = image.edges
    return {
        "S3": image.s3,
        "right": [f"{edge.source}>{edge.target}" for edge in edges.correct],
        "wrong": [f"{edge.source}>{edge.target}" for edge in (*edges.reversed, *edges.extra)],
    }


def _gain(before: Row, after: Row) -> list[float]:
    """The mean, and its 95% interval if there is one. Pairing makes it far narrower than the scores' own."""
    gains = np.array([b["S3"] - a["S3"] for a, b in zip(before["diagrams"], after["diagrams"], strict=True)])
    interval = bootstrap(gains[:, None], lambda sums: {"mean": sums[0] / len(gains)})
    return [float(gains.mean()), *interval.get("mean", ())] if len(gains) else []


def _corrections(tracer: Row, model: Row) -> dict[str, int]:
    fixed = broke = 0
    for traced, answered in zip(tracer["diagrams"], model["diagrams"], strict=True):
        fixed += len({*answered["right"]} - {*traced["right"]}) + len(
            {*traced["wrong"]} - {*answered["wrong"]}
        )
        broke += len({*traced["right"]} - {*answered["right"]}) + len(
            {*answered["wrong"]} - {*traced["wrong"]}
        )
    return {"fixed": fixed, "broke": broke}
