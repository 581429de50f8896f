"""AMSBench's questions, sampled as in the paper's section 4.3.3, and the accuracy of answers to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from random import Random
from typing import Any

from ..data.diagram import Question
from ..data.questions import read_rows, to_question
from ..data.schema import naming_file
from ..runtime.errors import UserError
from .official import same_answer

TASKS = {
    "identification": "Connection Identification",
    "judgement": "Connection Judgement",
    "tqa": "Textual QA",
}
SEED = 324964
QUOTAS = {"easy": 21, "medium": 6, "hard": 3}
"""30 cases a task, in the ratio 7:2:1."""


@dataclass(frozen=True, slots=True)
class Case:
    question: Question
    image: Path | None
    level: str
    """A key of `QUOTAS`, or empty in a file without levels."""


def read_cases(path: Path, images: Path | None = None, pictured: bool = True) -> list[Case]:
    """One task's file. Image paths start from `images`, or else from the file's folder."""
    cases = []
    for place, row in read_rows(path):
        with naming_file(f"{path}: {place}"):
            question, level = to_question(row), str(row.get("level") or "").strip().lower()
            if not question.answer:
                raise UserError("`groundtruth` is missing")
            if level not in QUOTAS and level:
                raise UserError(f"`level` is {level!r:.60}, not Easy, Medium or Hard")
            if cases and bool(level) != bool(cases[0].level):
                raise UserError("either every question has a `level`, or none has")
            image = _find_image(str(row.get("image") or ""), images or path.parent) if pictured else None
            cases.append(Case(question, image, level))
    if not cases:
        raise UserError(f"{path}: holds no questions")
    return cases


def _find_image(written: str, folder: Path) -> Path:
    """The path may be one on its author's machine, so ever shorter endings of it are tried."""
    parts = PureWindowsPath(written.strip()).parts
    for candidate in (folder / written, *(folder.joinpath(*parts[start:]) for start in range(len(parts)))):
        if candidate.is_file():
            return candidate
    raise UserError(f"`image_path` {written!r} is not in {folder}; name the images' folder with --images")


def sample_cases(cases: Sequence[Case], seed: int = SEED) -> list[Case]:
    """Each level's quota, or all that it has. Without levels, any 30."""
    rng, chosen = Random(seed), []
    for level, quota in (QUOTAS if cases[0].level else {"": sum(QUOTAS.values())}).items():
        pool = [case for case in cases if case.level == level]
        chosen += rng.sample(pool, min(quota, len(pool)))
    return chosen


def score_cases(cases: Sequence[Case], answers: Sequence[str]) -> dict[str, Any]:
    """An empty answer is wrong, and is also counted by itself."""
    right = [same_answer(case.question.answer, answer) for case, answer in zip(cases, answers, strict=True)]
    levels = {
        level: [hit for case, hit in zip(cases, right, strict=True) if case.level == level]
        for level in QUOTAS
    }
    return {
        "cases": len(cases),
        "accuracy": sum(right) / len(cases),
        "chance": sum(1 / len(case.question.options) for case in cases if case.question.options) / len(cases),
        "unanswered": sum(not answer for answer in answers),
        "levels": {level: {"cases": len(hits), "right": sum(hits)} for level, hits in levels.items() if hits},
    }
