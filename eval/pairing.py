"""The official pairing of boxes, without comparing every box of a huge diagram with every other."""

import numpy as np

from ..data.diagram import Diagram
from ..data.geometry import match_boxes

_PAIRED_AT_ONCE = 400


def pair_components(label: Diagram, prediction: Diagram) -> dict[int, int]:
    """From predicted components to labelled ones.

    Boxes on either side of a line that crosses none cannot overlap, so each side is paired by itself.
    """
    boxes = np.array([*label.boxes, *prediction.boxes], dtype=float).reshape(-1, 4)
    labelled_count = len(label.components)
    pairs = {}
    pending = [np.arange(len(boxes))]
    while pending:
        group = pending.pop()
        if len(group) > _PAIRED_AT_ONCE and (sides := _split(boxes, group)):
            pending += sides
            continue
        labelled = group[group < labelled_count]
        predicted = group[group >= labelled_count]
        for i, j in match_boxes(boxes[labelled], boxes[predicted]).items():
            pairs[int(predicted[j]) - labelled_count] = int(labelled[i])
    return pairs


def _split(boxes: np.ndarray, group: np.ndarray) -> list[np.ndarray]:
    """The group on both sides of the free line that is nearest to its middle, if there is one."""
    for axis in (0, 1):
        ordered = group[np.argsort(boxes[group, axis])]
        reach = np.maximum.accumulate(boxes[ordered, axis + 2])
        cuts = np.flatnonzero(boxes[ordered[1:], axis] >= reach[:-1]) + 1
        if cuts.size:
            cut = cuts[np.abs(cuts - len(group) / 2).argmin()]
            return [np.sort(ordered[:cut]), np.sort(ordered[cut:])]
    return []
