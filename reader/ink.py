"""Connected pieces of ink, and which of them lie inside a block."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box

INKED = 95
"""The strength from which a pixel is part of a glyph."""

_MIN_CONTRAST = 60
_SMALL_BLOCK = 64


@dataclass(frozen=True, slots=True)
class Glyph:
    label: int
    box: Box


class Ink:
    """The pieces of `mask`, with the grey `strength` (255 is full ink) that they were cut from."""

    def __init__(self, strength: np.ndarray, mask: np.ndarray) -> None:
        self.strength, self.mask = strength, mask
        _, self._labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        self.glyphs = [
            Glyph(label, Box(x, y, x + width, y + height))
            for label, (x, y, width, height, area) in enumerate(stats.tolist())
            if label and area > 1
        ]

    def crop(self, glyphs: Sequence[Glyph]) -> np.ndarray:
        """These glyphs alone, with their soft edges."""
        x1, y1, x2, y2 = map(int, extent(glyphs))
        own = np.isin(self._labels[y1:y2, x1:x2], [glyph.label for glyph in glyphs])
        return self.strength[y1:y2, x1:x2] * cv2.dilate(own.astype(np.uint8), np.ones((5, 5), np.uint8))

    def strokes(self, glyph: Glyph) -> np.ndarray:
        x1, y1, x2, y2 = map(int, glyph.box)
        return self._labels[y1:y2, x1:x2] == glyph.label

    def turned(self, quarters: int) -> "Ink":
        return Ink(np.rot90(self.strength, quarters), np.ascontiguousarray(np.rot90(self.mask, quarters)))


@dataclass(frozen=True, slots=True)
class BlockInk:
    ink: Ink
    outline: np.ndarray | None
    """The convex hull of what the block's border encloses, if it has a closed one."""
    box: Box
    """In the frame of the other two."""


def extent(glyphs: Sequence[Glyph]) -> Box:
    return Box.enclosing(glyph.box for glyph in glyphs)


def cut_out(grey: np.ndarray, box: Box, x_margin: float, y_margin: float) -> tuple[np.ndarray, Box]:
    """The pixels around a box, and the box within them."""
    left, top = max(int(box.x1 - x_margin), 0), max(int(box.y1 - y_margin), 0)
    pixels = grey[top : max(int(box.y2 + y_margin) + 1, 0), left : max(int(box.x2 + x_margin) + 1, 0)]
    return pixels, box.moved(-left, -top)


def against(pixels: np.ndarray, paper: float, sample: np.ndarray) -> np.ndarray:
    """Ink as distance from the paper's grey, so light text on a dark fill is ink too."""
    contrast = max(float(np.percentile(np.abs(sample - np.float32(paper)), 99.5)), _MIN_CONTRAST)
    return cv2.LUT(pixels, (np.abs(np.arange(256) - paper) * 255 / contrast).clip(0, 255).astype(np.uint8))


def look_inside(grey: np.ndarray, box: Box) -> BlockInk:
    margin = 3 + 0.06 * min(box.width, box.height)
    pixels, box = cut_out(grey, box, margin, margin)
    if pixels.size and min(box.width, box.height) < _SMALL_BLOCK:
        pixels, box = rescale(pixels, 2), box.scaled(2, 2)  # Strokes under a pixel wide stay whole.
    middle, _ = cut_out(pixels, box, -0.2 * box.width, -0.2 * box.height)
    if not middle.size:
        blank = np.zeros((1, 1), np.uint8)
        return BlockInk(Ink(blank, blank), None, box)
    strength = against(pixels, _fill(middle), middle)
    # A border is often fainter than the text, so it is sought at a lower threshold.
    outline = _enclosed(strength > 60, box)
    inside = np.zeros_like(pixels)
    if outline is None:
        cv2.rectangle(inside, (int(box.x1), int(box.y1)), (int(box.x2), int(box.y2)), 1, cv2.FILLED)
        rim = cv2.erode(inside, np.ones((5, 5), np.uint8), borderValue=(0,)) == 0
        mask = (strength > INKED) & ~_reaching(strength > INKED, rim)
    else:
        cv2.fillConvexPoly(inside, outline, 1)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
        mask = _reaching((strength > INKED) & (depth > 1), depth > max(2.0, 0.14 * depth.max()))
    return BlockInk(Ink(strength * inside, mask), outline, box)


def _fill(middle: np.ndarray) -> float:
    """The block's own paper. It is dark only if most of the block is: a bold sign is not a fill."""
    median, light = np.percentile(middle, [50, 62])
    return float(light if median < 128 else median)


def _enclosed(mask: np.ndarray, box: Box) -> np.ndarray | None:
    """Taking the hull of the enclosed paper frees text that touches the border."""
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


def _reaching(mask: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The pieces of `mask` that have a pixel in `region`."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    labels, reaches = np.asarray(labels, np.int32), np.zeros(count, bool)
    reaches[labels[region & mask]] = True
    return reaches[labels]
