"""Why a diagram's Task 1 is below 1: each lost point, laid at the door of one component.

An F1 of `hits` among P predicted and L labelled components falls short of 1 by 1 / (P + L) for each of
them that is not a hit. So the losses add up exactly.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..data.geometry import iou_matrix
from .marks import Blocks
from .official import same_neighbours, task1_score
from .score import ImageScore


class Loss(NamedTuple):
    points: float
    cause: str
    text: str = ""
    block: str = ""
    """The id of the component's mark."""


def task1_losses(score: ImageScore) -> list[Loss]:
    """Largest first. A label with no components does not count towards Task 1, and loses nothing."""
    if not score.label.components:
        return []
    if score.is_missing:
        return [Loss(1, "No prediction")]
    return sorted(_losses(score, Blocks(score)), key=lambda loss: -loss.points)


def _losses(score: ImageScore, blocks: Blocks) -> Iterator[Loss]:
    labelled = len(score.label.components)
    share = 1 / (labelled + len(score.prediction.components))  # of S1 and S2
    s3_share = 1 / (labelled + len(score.pairs))
    for i in blocks.missed:
        block = blocks.labelled[i]
        text = block.name + _near_miss(score, i)
        yield Loss(task1_score(share, share, s3_share), "Missed box", text, block.id)
    for j, block in enumerate(blocks.predicted):
        if j not in score.pairs:
            yield Loss(
                task1_score(share, share, 0), "Extra box", score.prediction.components[j].name, block.id
            )
            continue
        right = score.label_claims[score.pairs[j]]
        given = score.predicted_claims[j]
        if not same_neighbours(right, given, score.pairs):
            sides = [
                _neighbour_faults("outputs", right.outputs, given.outputs, score, blocks),
                _neighbour_faults("inputs", right.inputs, given.inputs, score, blocks),
            ]
            text = f"{block.name}: {'; '.join(filter(None, sides))}"
            yield Loss(task1_score(0, 0, 2 * s3_share), "Wrong connections", text, block.id)
        if right.counts != given.counts:
            text = f"{block.name}: {_count_faults(right.counts, given.counts)}"
            yield Loss(task1_score(0, 2 * share, 0), "Wrong count", text, block.id)


def _near_miss(score: ImageScore, labelled: int) -> str:
    overlaps = iou_matrix([score.label.components[labelled].box], score.prediction.boxes)[0]
    if not overlaps.any():
        return ""
    nearest = int(overlaps.argmax())
    reason = "is paired with another" if nearest in score.pairs else "does not fit well enough"
    name = score.prediction.components[nearest].name
    return f": the predicted “{name}” {reason} (IoU {overlaps[nearest]:.2f})"


def _neighbour_faults(
    side: str, right: Sequence[int], given: Sequence[int], score: ImageScore, blocks: Blocks
) -> str:
    """As in S3, neighbours that have no pair are left out, and repeats count."""
    wanted = Counter(right)
    listed = Counter(score.pairs[j] for j in given if j in score.pairs)
    faults = [
        f"{words} {', '.join(blocks.labelled[i].name for i in others.elements())}"
        for words, others in (("lack", wanted - listed), ("wrongly include", listed - wanted))
        if others
    ]
    return f"its {side} {' and '.join(faults)}" if faults else ""


def _count_faults(right: tuple[int, int], given: tuple[int, int]) -> str:
    sides = zip(("input", "output"), right, given, strict=True)
    return "; ".join(
        f"its {side} count is {claimed}, and should be {true}"
        for side, true, claimed in sides
        if claimed != true
    )
