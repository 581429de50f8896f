"""A fraction bar that spans its block looks like a wire, or like the wall between two blocks."""

from typing import NamedTuple

import cv2
import numpy as np

from ..data.diagram import Box
from ..data.geometry import areas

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
    pieces = _pieces(ink)
    widths, heights = (pieces[:, 2:] - pieces[:, :2]).T
    is_letter = (heights > 4) & (heights < 0.08 * max(ink.shape)) & (widths < 3 * heights)
    if not is_letter.any():
        return np.empty((0, 4), int)
    reach = int(0.8 * np.median(heights[is_letter]))
    joined = np.zeros((len(ink), ink.shape[1] + 2 * reach), np.uint8)
    for x1, y1, x2, y2 in pieces[is_letter].tolist():
        joined[y1:y2, x1 : x2 + 2 * reach] = 1
    lines = _pieces(joined) - [0, 0, 2 * reach, 0]
    return lines[np.argsort(-areas(lines))[:_MAX_LINES]]


def _pieces(mask: np.ndarray) -> np.ndarray:
    """The box of each connected piece. Following outlines is far quicker than labelling pixels."""
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outer = [contour for contour in contours if cv2.contourArea(contour, oriented=True) <= 0]
    boxes = np.array([cv2.boundingRect(contour) for contour in outer], int).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
