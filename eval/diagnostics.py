"""What the official score does not show: which edges are wrong, and whether names were read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ..data.diagram import Diagram, Edge
from ..data.order import has_placeholder_names


@dataclass(frozen=True, slots=True)
class EdgeVerdicts:
    """`missed` are edges of the label; the others are edges of the prediction."""

    correct: tuple[Edge, ...]
    reversed: tuple[Edge, ...]
    extra: tuple[Edge, ...]
    missed: tuple[Edge, ...]


def judge_edges(label: Diagram, prediction: Diagram, pairs: Mapping[int, int]) -> EdgeVerdicts:
    """`pairs` maps predicted components to labelled ones. A reversed edge is not also missed or extra."""
    gold = {(edge.source, edge.target) for edge in label.edges}
    guesses = [((pairs.get(edge.source), pairs.get(edge.target)), edge) for edge in prediction.edges]
    unfound = gold - {ends for ends, _ in guesses}
    correct, backwards, extra = [], [], []
    for (source, target), edge in guesses:
        if (source, target) in gold:
            correct.append(edge)
        elif (target, source) in unfound:
            unfound -= {(target, source)}
            backwards.append(edge)
        else:
            extra.append(edge)
    missed = tuple(edge for edge in label.edges if (edge.source, edge.target) in unfound)
    return EdgeVerdicts(tuple(correct), tuple(backwards), tuple(extra), missed)


def judge_names(label: Diagram, prediction: Diagram, pairs: Mapping[int, int]) -> dict[int, bool]:
    """Whether each paired prediction has its label's name. Empty where either side has placeholders.

    Which of two `Sum` blocks is `Sum1` is arbitrary, so the number of a repeated name is ignored.
    """
    if has_placeholder_names(label) or has_placeholder_names(prediction):
        return {}
    gold = [_folded(component.name) for component in label.components]
    uses = Counter(map(_unnumbered, gold))
    verdicts = {}
    for j, i in pairs.items():
        guess, stem = _folded(prediction.components[j].name), _unnumbered(gold[i])
        verdicts[j] = _unnumbered(guess) == stem if uses[stem] > 1 else guess == gold[i]
    return verdicts


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _unnumbered(name: str) -> str:
    return re.sub(r"(?<=\D)\d+$", "", name).removesuffix("_")
