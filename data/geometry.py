"""How boxes overlap, and which lie beside which."""

from collections.abc import Sequence

import numpy as np

from .diagram import Box

Boxes = Sequence[Box] | np.ndarray

_SIDES = {"right": (0, 1), "left": (0, -1), "above": (1, -1), "below": (1, 1)}
# Wires mostly run straight, so a step to the side counts as this many ahead.
_SIDEWAYS_COST = 3


def areas(boxes: Boxes) -> np.ndarray:
    corners = np.asarray(boxes, dtype=float).reshape(-1, 4)
    return (corners[:, 2:] - corners[:, :2]).prod(-1)


def shared_areas(first: Boxes, second: Boxes) -> np.ndarray:
    """The intersection of every pair, with one row for each box of `first`."""
    a = np.asarray(first, dtype=float).reshape(-1, 1, 4)
    b = np.asarray(second, dtype=float).reshape(1, -1, 4)
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)


def iou_matrix(first: Boxes, second: Boxes) -> np.ndarray:
    """Intersection over union of every pair, with one row for each box of `first`."""
    shared = shared_areas(first, second)
    union = areas(first)[:, None] + areas(second) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def match_boxes(first: Boxes, second: Boxes, min_iou: float = 0.5) -> dict[int, int]:
    """The official pairing: the assignment with the largest total IoU, less its pairs below `min_iou`."""
    from scipy.optimize import linear_sum_assignment

    overlap = iou_matrix(first, second)
    rows, columns = linear_sum_assignment(-overlap)
    return {int(i): int(j) for i, j in zip(rows, columns, strict=True) if overlap[i, j] >= min_iou}


def nearest_on_each_side(boxes: Sequence[Box], index: int) -> dict[str, int]:
    """The nearest box to the right of this one, to its left, above and below it, where there is one."""
    corners = np.asarray(boxes, dtype=float)
    centres = (corners[:, :2] + corners[:, 2:]) / 2
    offsets, reach = centres - centres[index], corners[index, 2:] - centres[index]
    nearest = {}
    for side, (axis, sign) in _SIDES.items():
        ahead = sign * offsets[:, axis]
        if (beyond := np.flatnonzero(ahead > reach[axis])).size:
            nearest[side] = int(beyond[(ahead + _SIDEWAYS_COST * abs(offsets[:, 1 - axis]))[beyond].argmin()])
    return nearest
