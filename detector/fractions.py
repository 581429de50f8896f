"""A fraction bar that spans its block looks like a wire, or like the wall between two blocks."""

from typing import NamedTuple

import cv2
import numpy as np

from ..data.diagram import Box

_INK_BELOW = 128
_MAX_LINES = 500


class Fraction(NamedTuple):
    box: Box
    """Around the numerator and the denominator."""
    bar: Box


def wide_fractions(grey: np.ndarray) -> list[Fraction]:
    """Two lines of text, centred on each other and close to a stroke that runs between them."""
    ink = (grey < _INK_BELOW).view(np.uint8)
    lines = _text_lines(ink)
    x1, y1, x2, y2 = lines.T
    height = np.minimum.outer(y2 - y1, y2 - y1)
    gap = y1 - y2[:, None]
    is_centred = np.abs(np.subtract.outer(x1 + x2, x1 + x2)) < height
    is_wide = np.maximum.outer(x2 - x1, x2 - x1) > 3 * height
    fractions = []
    for top, bottom in np.argwhere((gap > 2) & (gap < 1.5 * height) & is_centred & is_wide):
        box = Box.enclosing(lines[[top, bottom]].tolist())
        rows = y2[top] + np.flatnonzero(ink[y2[top] : y1[bottom], box.x1 : box.x2].mean(1) > 0.95)
        if len(rows) and np.ptp(rows) < 0.25 * height[top, bottom]:
            fractions.append(Fraction(box, Box(box.x1, rows[0] - 1, box.x2, rows[-1] + 2)))
    return fractions


def without_bars(grey: np.ndarray, fractions: list[Fraction]) -> np.ndarray:
    erased = grey.copy()
    for box, bar in fractions:
        erased[bar.y1 : bar.y2, bar.x1 : bar.x2] = np.median(grey[box.y1 : box.y2, box.x1 : box.x2])
    return erased


def _text_lines(ink: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    is_letter = (stats[:, 3] > 4) & (stats[:, 3] < 0.08 * max(ink.shape)) & (stats[:, 2] < 3 * stats[:, 3])
    is_letter[0] = False
    if not is_letter.any():
        return np.empty((0, 4), int)
    reach = int(1.6 * np.median(stats[is_letter, 3])) | 1
    joined = cv2.morphologyEx(
        is_letter.view(np.uint8)[labels], cv2.MORPH_CLOSE, np.ones((1, reach), np.uint8)
    )
    lines = cv2.connectedComponentsWithStats(joined)[2][1:]
    lines = lines[np.argsort(-lines[:, 4])[:_MAX_LINES]]
    return np.hstack([lines[:, :2], lines[:, :2] + lines[:, 2:4]])
