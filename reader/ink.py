"""A symbol's outline, and the pieces of ink inside it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box
from .crops import INKED, against, cut_out

_SMALL_BLOCK = 64


@dataclass(frozen=True, slots=True)
class BlockInk:
    pieces: list[np.ndarray]
    """Each one's own tight mask."""
    outline: np.ndarray | None
    """The convex hull of what the block's border encloses, if it has a closed one."""
    box: Box
    """In the frame of the outline."""


def look_inside(grey: np.ndarray, box: Box) -> BlockInk:
    pixels, (left, top) = cut_out(grey, box.grown(3 + 0.06 * min(box.width, box.height)))
    box = box.moved(-left, -top)
    if min(box.width, box.height) < _SMALL_BLOCK:  # Strokes under a pixel wide stay whole.
        pixels = rescale(pixels, 2)
        box = box.scaled(2, 2)
    middle, _ = cut_out(pixels, Box.around(box.center, 0.6 * box.width, 0.6 * box.height))
    ink = against(pixels, middle)
    # A border is often fainter than the drawing, so it is sought at a lower threshold.
    outline = _enclosed(ink > 60, box)
    if outline is None:
        return BlockInk([], None, box)
    depth = cv2.distanceTransform(cv2.fillConvexPoly(np.zeros_like(ink), outline, 1), cv2.DIST_L2, 3)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(((ink > INKED) & (depth > 1)).view(np.uint8))
    deep = np.unique(labels[depth > max(2.0, 0.14 * depth.max())]).astype(int)
    pieces = [
        labels[y : y + height, x : x + width] == label
        for label, (x, y, width, height, _) in zip(deep, stats[deep], strict=True)
        if label
    ]
    return BlockInk(pieces, outline, box)


def _enclosed(mask: np.ndarray, box: Box) -> np.ndarray | None:
    """Taking the hull of the enclosed paper frees a drawing that touches the border."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((~mask).astype(np.uint8), connectivity=4)
    x, y, width, height, area = stats.T
    closed = (x > 0) & (y > 0) & (x + width < mask.shape[1]) & (y + height < mask.shape[0])
    closed[0] = False
    if not closed.any():
        return None
    closed &= area >= 0.15 * area[closed].max()
    contours, _ = cv2.findContours(
        closed[labels].astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    hull = cv2.convexHull(np.concatenate(contours))
    return hull if cv2.contourArea(hull) > 0.15 * box.width * box.height else None
