"""Overlap between boxes."""

from collections.abc import Sequence

import numpy as np

from .diagram import Box

Boxes = Sequence[Box] | np.ndarray


def iou_matrix(first: Boxes, second: Boxes) -> np.ndarray:
    """Intersection over union of every pair, with one row for each box of `first`."""
    a = np.asarray(first, dtype=float).reshape(-1, 1, 4)
    b = np.asarray(second, dtype=float).reshape(1, -1, 4)
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def match_boxes(first: Boxes, second: Boxes, min_iou: float = 0.5) -> dict[int, int]:
    """The official pairing: the assignment with the largest total IoU, less its pairs below `min_iou`."""
    from scipy.optimize import linear_sum_assignment

    overlap = iou_matrix(first, second)
    rows, columns = linear_sum_assignment(-overlap)
    return {int(i): int(j) for i, j in zip(rows, columns, strict=True) if overlap[i, j] >= min_iou}
