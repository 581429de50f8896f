"""How alike two pictures of diagrams are, whatever their scale, margins and compression."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from ..data.contrast import on_light_paper, rescale
from ..data.images import load_image

Likeness = Literal["copy", "variant"]
"""A variant is the same figure with changes, or another with the same layout."""

THUMBNAIL = 24
SKETCH = 64
_LONGEST_SIDE = 1000
_COMPARED_PIXELS = 200_000
_VARIANT_CORRELATION = 0.85
# Rescaling or compression changes a spot by up to 0.3 of full ink, and another letter by 0.5 or more.
_COPY_DIFFERENCE = 0.4
# Among real diagrams, the sketches of copies correlate by 0.95 or more, and those of variants by 0.82.
_SKETCH_CORRELATION = 0.8


@dataclass(frozen=True, slots=True)
class InkWindow:
    """A window on a picture, set by the centre and spread of its ink."""

    ink: np.ndarray
    """Darkness, from 0 to 255."""
    page: np.ndarray
    """255 where the window lies within the picture."""
    thumbnail: np.ndarray
    """A vector whose product with another is their correlation."""

    @property
    def aspect(self) -> float:
        return float(np.log(self.ink.shape[1] / self.ink.shape[0]))

    @property
    def sketch(self) -> np.ndarray:
        return cv2.resize(self.ink, (SKETCH, SKETCH), interpolation=cv2.INTER_AREA)


def read_windows(path: Path) -> tuple[InkWindow, InkWindow]:
    """Two windows: all the ink sets one, which survives rescaling and compression best. The line work alone
    sets the other, which stays put when a caption is cut off."""
    grey = on_light_paper(load_image(path))
    ink = 255 - rescale(grey, min(1.0, _LONGEST_SIDE / max(grey.shape)))
    ink = cv2.subtract(ink, np.full_like(ink, np.median(ink[::4, ::4])))
    ink[ink < 12] = 0
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((ink > 48).astype(np.uint8))
    heights = stats[:, cv2.CC_STAT_HEIGHT]
    is_line_work = heights >= 0.25 * heights[1:].max(initial=0)
    is_line_work[0] = False
    return _window(ink, ink), _window(ink, ink * is_line_work[pieces])


def _window(ink: np.ndarray, guide: np.ndarray) -> InkWindow:
    moments = cv2.moments(guide)
    mass = moments["m00"] or 1
    x, y = moments["m10"] / mass, moments["m01"] / mass
    dx, dy = (1 + 2.6 * max(moments[key] / mass, 0) ** 0.5 for key in ("mu20", "mu02"))
    ink, page, guide = (
        np.asarray(Image.fromarray(layer).crop((x - dx, y - dy, x + dx, y + dy)))
        for layer in (ink, np.full_like(ink, 255), guide)
    )
    small = cv2.GaussianBlur(_resized(guide, (THUMBNAIL, THUMBNAIL)), (0, 0), 0.6).ravel()
    small = small - small.mean()
    return InkWindow(ink, page, small / max(float(np.linalg.norm(small)), 1e-6))


def sketches_agree(first: np.ndarray, second: np.ndarray) -> bool:
    """A rough `compare`, on a fiftieth of the pixels, which reads neither file."""
    a, b = (cv2.GaussianBlur(sketch.astype(np.float32), (0, 0), 0.6) for sketch in (first, second))
    return _align(a, b, smoothing=1)[0] > _SKETCH_CORRELATION


def compare(first: InkWindow, second: InkWindow) -> Likeness | None:
    """Align the two. They are copies if no spot differs in the part that both show."""
    height, width = min(first.ink.shape, second.ink.shape)
    scale = min(1.0, (_COMPARED_PIXELS / (width * height)) ** 0.5)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    a, b = (cv2.GaussianBlur(_resized(figure.ink, size), (0, 0), 1.0) for figure in (first, second))
    correlation, warp = _align(a, b, smoothing=5)
    if not correlation:
        return None
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    b, page = (cv2.warpAffine(layer, warp, size, flags=flags) for layer in (b, _resized(second.page, size)))
    shared = cv2.erode(np.minimum(page, _resized(first.page, size)), np.ones((9, 9), np.uint8)) > 0.9
    a, b = a * shared, b * shared
    if float((a * b).sum()) <= _VARIANT_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
        return None
    worst = cv2.blur(np.abs(a - b * (a.sum() / b.sum())), (3, 3)).max()
    return "copy" if worst < _COPY_DIFFERENCE * np.quantile(a, 0.99) else "variant"


def _align(a: np.ndarray, b: np.ndarray, smoothing: int) -> tuple[float, np.ndarray]:
    """The correlation under the best affine warp, and that warp."""
    warp, stop = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    try:
        return cv2.findTransformECC(a, b, warp, cv2.MOTION_AFFINE, stop, np.empty(0, np.uint8), smoothing)
    except cv2.error:  # It raises when the pictures have too little in common to converge.
        return 0.0, warp


def _resized(layer: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(layer, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
