"""A diagram at the tracer's working scale, and the ink on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box
from ..data.geometry import areas

# Every length in this package is in pixels of a sheet whose typical component has this side.
COMPONENT_SIDE = 80
MIN_PIXELS, MAX_PIXELS = 300_000, 12_000_000
BOX_MARGIN = 2
WIDEST_STROKE = 21
FAINTEST_STROKE = 22
SOLID_INK = 90


@dataclass(frozen=True)
class Sheet:
    grey: np.ndarray
    boxes: np.ndarray
    scale: float
    """Sheet pixels for each pixel of the original."""

    @classmethod
    def of(cls, grey: np.ndarray, boxes: Sequence[Box] | np.ndarray, zoom: float = 1.0) -> "Sheet":
        corners = np.asarray(boxes, dtype=float)
        side = np.median(np.sqrt((corners[:, 2:] - corners[:, :2]).clip(1).prod(1)))
        smallest, largest = np.sqrt(np.array([MIN_PIXELS, MAX_PIXELS]) / grey.size)
        scale = zoom * float(np.clip(COMPONENT_SIDE / side, smallest, largest))
        return cls(rescale(grey, scale), corners * scale + BOX_MARGIN * np.array([-1, -1, 1, 1]), scale)

    def owners(self, inset: int = 0) -> np.ndarray:
        """The index of the box at each pixel, or -1. A small box lies on top of a large one."""
        owners = np.full(self.grey.shape, -1, np.int16)
        corners = (self.boxes + inset * np.array([1, 1, -1, -1])).round().astype(int).clip(0)
        for index in np.argsort(-areas(corners)):
            x1, y1, x2, y2 = corners[index]
            owners[y1:y2, x1:x2] = index
        return owners

    @cached_property
    def ink(self) -> np.ndarray:
        """Strokes, judged against their surroundings so that shading and faint lines both come out right."""
        contrast = cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, _square(WIDEST_STROKE))
        strongest_nearby = cv2.dilate(contrast, _square(5))
        strokes = (contrast > FAINTEST_STROKE) & (contrast > strongest_nearby // 5 * 2)
        paper = cv2.add(self.grey, contrast)
        return strokes | ((paper < SOLID_INK) & (self.grey < SOLID_INK))


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)
