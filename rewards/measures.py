"""How close an answer is to the truth, from 0 to 1."""

from collections import Counter
from collections.abc import Hashable, Sequence

from ..data.diagram import Box
from ..data.geometry import iou_matrix
from ..data.text import as_scored

Items = Sequence[Hashable]


def iou(predicted: Box, truth: Box) -> float:
    return float(iou_matrix([predicted], [truth])[0, 0])


def f1(predicted: Items, truth: Items) -> float:
    """F1 of two multisets, which for distinct items is that of sets. Two empty ones agree."""
    if not predicted and not truth:
        return 1.0
    return 2 * (Counter(predicted) & Counter(truth)).total() / (len(predicted) + len(truth))


def length(predicted: Items, truth: Items) -> float:
    """One less the relative error of the count. A repeat is always an error, never a way to fill up."""
    distinct = len(_without_repeats(predicted, truth))
    error = abs(distinct - len(truth)) + len(predicted) - distinct
    return max(0.0, 1 - error / max(len(truth), 1))


def order(predicted: Items, truth: Items) -> float:
    """The longest common subsequence over the longer length. A repeat gets no second try at its place."""
    if not predicted and not truth:
        return 1.0
    longest = [0] * (len(truth) + 1)
    for item in _without_repeats(predicted, truth):
        above = longest.copy()
        for i, wanted in enumerate(truth):
            longest[i + 1] = above[i] + 1 if item == wanted else max(above[i + 1], longest[i])
    return longest[-1] / max(len(predicted), len(truth))


def exact_match(predicted: str, truth: str) -> float:
    return float(as_scored(predicted) == as_scored(truth))


def _without_repeats(predicted: Items, truth: Items) -> list[Hashable]:
    allowed, seen, kept = Counter(truth), Counter[Hashable](), []
    for item in predicted:
        seen[item] += 1
        if seen[item] <= max(allowed[item], 1):
            kept.append(item)
    return kept
