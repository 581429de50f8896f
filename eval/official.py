"""The contest's score of one diagram."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from ..data.diagram import Question
from ..data.text import as_scored
from .submission import Claims, Submission


def task1_parts(
    label: Submission, prediction: Submission, pairs: Mapping[int, int]
) -> tuple[float, float, float]:
    """S1, S2 and S3. `pairs` maps predicted components to labelled ones."""
    paired = [(label.ports[i], prediction.ports[j]) for j, i in pairs.items()]
    counted = sum(gold.counts == guess.counts for gold, guess in paired)
    connected = sum(same_neighbours(gold, guess, pairs) for gold, guess in paired)
    labelled, predicted = len(label.ports), len(prediction.ports)
    return (
        _f1(len(pairs), predicted, labelled),
        _f1(counted, predicted, labelled),
        _f1(connected, len(pairs), labelled),  # the organisers leave unpaired predictions out of S3
    )


def task1_score(s1: float, s2: float, s3: float) -> float:
    return 0.4 * s1 + 0.2 * s2 + 0.4 * s3


def final_score(task1: float, task2: float) -> float:
    return 0.6 * task1 + 0.4 * task2


def same_answer(first: str, second: str) -> bool:
    return as_scored(first) == as_scored(second)


def given_answers(asked: Sequence[Question], answered: Sequence[Question]) -> list[str]:
    """The answer to each question of `asked`, or "". Only the first counts, so hedging earns nothing."""
    answers: defaultdict[str, deque[str]] = defaultdict(deque)
    for question in answered:
        answers[as_scored(question.text)].append(question.answer)
    queues = (answers[as_scored(question.text)] for question in asked)
    return [queue.popleft() if queue else "" for queue in queues]


def same_neighbours(gold: Claims, guess: Claims, pairs: Mapping[int, int]) -> bool:
    sides = (gold.inputs, guess.inputs), (gold.outputs, guess.outputs)
    return all(sorted(right) == sorted(pairs[j] for j in given if j in pairs) for right, given in sides)


def _f1(hits: int, predicted: int, labelled: int) -> float:
    return 2 * hits / (predicted + labelled) if hits else 0.0
