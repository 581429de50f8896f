"""Scores of a set of diagrams: the contest's, and our diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..data.diagram import Diagram, Question
from .diagnostics import EdgeVerdicts, judge_edges, judge_names
from .intervals import bootstrap
from .meaning import Meaning, MeaningLabel, SolvedRow, judge_meaning, pooled
from .official import final_score, given_answers, same_answer, task1_parts, task1_score
from .pairing import pair_components
from .submission import Claims, Submission

TITLES = {
    "S1": "S1 boxes",
    "S2": "S2 counts",
    "S3": "S3 connections",
    "task1_score": "Task 1",
    "task2_score": "Task 2",
    "final_score": "Final",
    "edge_precision": "Edge precision",
    "edge_recall": "Edge recall",
    "name_accuracy": "Name accuracy",
}


@dataclass(frozen=True, slots=True)
class ImageScore:
    label: Diagram
    prediction: Diagram
    is_missing: bool
    """There was no prediction, and `prediction` is empty."""
    pairs: dict[int, int]
    """From predicted components to the labelled ones that they overlap."""
    s1: float
    s2: float
    s3: float
    answers: list[tuple[Question, str]]
    """Each question whose label has an answer, with the answer given."""
    edges: EdgeVerdicts
    stray_edges: int
    names: dict[int, bool]
    label_claims: tuple[Claims, ...]
    predicted_claims: tuple[Claims, ...]
    meaning: Meaning | None
    """None if the label does not say what the diagram says."""

    @property
    def task1(self) -> float:
        return task1_score(self.s1, self.s2, self.s3)

    @property
    def task2_correct(self) -> int:
        return sum(same_answer(question.answer, given) for question, given in self.answers)


@dataclass(frozen=True)
class Scores:
    per_image: dict[str, ImageScore]
    notes: tuple[str, ...] = ()
    """Likely mistakes in the inputs that lower the score without being errors."""

    def summary(self) -> dict[str, Any]:
        """What `score --json` prints. A score that the labels cannot give is None."""
        images = self.per_image.values()
        correct = sum(len(image.edges.correct) for image in images)
        predicted = sum(len(image.prediction.edges) + image.stray_edges for image in images)
        names = [verdict for image in images for verdict in image.names.values()]
        return {
            **self.official,
            "edge_precision": _ratio(correct, predicted),
            "edge_recall": _ratio(correct, sum(len(image.label.edges) for image in images)),
            "name_accuracy": _ratio(sum(names), len(names)),
            "meaning": pooled(image.meaning for image in images if image.meaning) or None,
            "task1_interval": self.intervals.get("task1_score"),
            "intervals": self.intervals,
            "diagrams": len(images),
            "questions": sum(len(image.answers) for image in images),
            "missing_predictions": sum(image.is_missing for image in images),
        }

    def results(self) -> dict[str, Any]:
        """The organisers' `results.json`."""
        per_image = {
            f"{name}.json": {
                "S1": image.s1,
                "S2": image.s2,
                "S3": image.s3,
                "task1_score": image.task1,
                "task2_correct": image.task2_correct,
                "task2_total": len(image.answers),
            }
            for name, image in self.per_image.items()
        }
        overall = {key: self.official[key] for key in ("task1_score", "task2_score", "final_score")}
        return {"per_image": per_image, "final_score": overall}

    @cached_property
    def official(self) -> dict[str, float | None]:
        return _official_scores(self._tallies.sum(axis=0))

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return bootstrap(self._tallies, _official_scores)

    @cached_property
    def _tallies(self) -> np.ndarray:
        rows = [
            (
                image.s1,
                image.s2,
                image.s3,
                bool(image.label.components),
                image.task2_correct,
                len(image.answers),
            )
            for image in self.per_image.values()
        ]
        return np.array(rows, dtype=float).reshape(-1, 6)


def score_diagrams(labels: Mapping[str, Diagram], predictions: Mapping[str, Diagram]) -> Scores:
    """Score predictions against the labels of the same name, as their contest files would score."""
    sheets = {name: Submission.from_diagram(diagram) for name, diagram in predictions.items()}
    return Scores(
        {
            name: score_image(
                Submission.from_diagram(labels[name]), sheets.get(name), MeaningLabel.of(labels[name])
            )
            for name in sorted(labels)
        }
    )


def score_image(
    label: Submission,
    prediction: Submission | None,
    reading: MeaningLabel | None = None,
    solution: Sequence[SolvedRow] | None = None,
) -> ImageScore:
    sheet = prediction or Submission(Diagram())
    gold, guess = label.diagram, sheet.diagram
    pairs = pair_components(gold, guess)
    answers = zip(gold.questions, given_answers(gold.questions, guess.questions), strict=True)
    return ImageScore(
        gold,
        guess,
        prediction is None,
        pairs,
        *task1_parts(label, sheet, pairs),
        answers=[(question, given) for question, given in answers if question.answer.strip()],
        edges=judge_edges(gold, guess, pairs),
        stray_edges=sheet.stray_edges,
        names=judge_names(gold, guess, pairs),
        label_claims=label.ports,
        predicted_claims=sheet.ports,
        meaning=reading and judge_meaning(reading, sheet.unrounded or guess, solution),
    )


def _official_scores(totals: np.ndarray) -> dict[str, float | None]:
    *sums, diagrams, correct, asked = totals.tolist()
    s1, s2, s3 = (_ratio(total, diagrams) for total in sums)
    task1, task2 = _ratio(task1_score(*sums), diagrams), _ratio(correct, asked)
    final = None if task1 is None or task2 is None else final_score(task1, task2)
    return {"S1": s1, "S2": s2, "S3": s3, "task1_score": task1, "task2_score": task2, "final_score": final}


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
