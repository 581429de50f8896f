"""How alike two pictures of diagrams are, whatever their scale, margins and compression."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image

from ..data.diagram import Box
from ..data.images import load_image

Likeness = Literal["copy", "variant"]
"""A variant is the same figure with changes, or another with the same layout."""

THUMBNAIL = 24
SKETCH = 64
_LONGEST_SIDE = 1200
_COMPARED_PIXELS = 200_000
_VARIANT_CORRELATION = 0.85
# Rescaling or compression changes a spot by up to 0.3 of full ink, and another letter by 0.5 or more.
_COPY_DIFFERENCE = 0.4
# Among real diagrams, the sketches of copies correlate by 0.89 or more, and those of variants by 0.78.
_SKETCH_CORRELATION = 0.76


class Turn(NamedTuple):
    """One of the eight ways to mirror a picture or turn it by right angles."""

    swaps_axes: bool = False
    x_step: int = 1
    y_step: int = 1

    def apply(self, pictures: np.ndarray) -> np.ndarray:
        """To an array whose last two axes are the rows and the columns."""
        flipped = pictures[..., :: self.y_step, :: self.x_step]
        return np.ascontiguousarray(flipped.mT if self.swaps_axes else flipped)


UPRIGHT = Turn()
TURNS = [Turn(*way) for way in product((False, True), (1, -1), (1, -1))]


@dataclass(frozen=True, slots=True)
class InkWindow:
    """A window on a picture, set by the centre and spread of its ink. It may reach beyond the picture."""

    ink: np.ndarray
    """The whole picture's darkness, from 0 to 255."""
    box: Box
    thumbnail: np.ndarray
    """Scaled so that its dot product with another is their correlation."""
    sketch: np.ndarray

    @property
    def aspect(self) -> float:
        return float(np.log(self.box.width / self.box.height))

    def shown(self, size: tuple[int, int]) -> np.ndarray:
        """The darkness within the window, from 0 to 1, at this width and height."""
        return _cropped(self.ink, self.box, size)

    def on_page(self, size: tuple[int, int]) -> np.ndarray:
        """1 where the window lies within the picture."""
        return _cropped(np.full_like(self.ink, 255), self.box, size)


def read_windows(path: Path, turn: Turn = UPRIGHT) -> tuple[InkWindow, InkWindow]:
    """Two windows: all the ink sets one, which survives rescaling and compression best. The line work alone
    sets the other, which stays put when a caption is cut off."""
    image = load_image(path)
    grey = image.convert("L").reduce(math.ceil(max(image.size) / _LONGEST_SIDE))
    ink = _ink(turn.apply(np.asarray(grey)))
    sums = _summed(ink)
    return _window(ink, sums, sums), _window(ink, sums, _summed(_line_work(ink)))


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the median tone. Finding the paper as the recogniser does would
    take as long as all the rest, and a copy need only be treated like its original."""
    counts = np.bincount(grey[::3, ::3].ravel())
    darkest, paper, lightest = np.searchsorted(counts.cumsum() / counts.sum(), [0.001, 0.5, 0.999])
    contrast = max(lightest - darkest, 48)
    tones = np.arange(256).clip(darkest, lightest)
    is_dark_paper = contrast > 48 and paper - darkest < 0.35 * contrast
    darkness = (tones - paper if is_dark_paper else paper - tones) * 255 / contrast
    return cv2.LUT(grey, np.where(darkness < 12, 0, darkness).round().astype(np.uint8))


def _line_work(ink: np.ndarray) -> np.ndarray:
    """The ink of the tall pieces, which leaves out text."""
    is_dark = ink > 48
    count, pieces = cv2.connectedComponents(is_dark.view(np.uint8))
    dark = np.flatnonzero(is_dark)
    piece = pieces.ravel()[dark].astype(np.intp)
    row = dark // ink.shape[1]
    top = np.full(count, ink.shape[0])
    bottom = np.zeros_like(top)
    np.minimum.at(top, piece, row)
    np.maximum.at(bottom, piece, row + 1)
    heights = bottom - top
    kept = dark[(heights >= 0.25 * heights.max())[piece]]
    lines = np.zeros_like(ink)
    lines.ravel()[kept] = ink.ravel()[kept]
    return lines


def _summed(layer: np.ndarray) -> np.ndarray:
    """The sum above and to the left of each pixel corner, from which any area's sum takes four look-ups."""
    return cv2.integral(layer, sdepth=cv2.CV_32F)  # (height + 1, width + 1)


def _window(ink: np.ndarray, ink_sums: np.ndarray, guide_sums: np.ndarray) -> InkWindow:
    x1, x2 = _span(np.diff(guide_sums[-1]))
    y1, y2 = _span(np.diff(guide_sums[:, -1]))
    box = Box(x1, y1, x2, y2)
    thumbnail = _blurred(_area_means(guide_sums, box, THUMBNAIL), 0.6)
    thumbnail -= thumbnail.mean()
    thumbnail /= max(float(np.linalg.norm(thumbnail)), 1e-6)
    sketch = _area_means(ink_sums, box, SKETCH).round().clip(0, 255).astype(np.uint8)
    return InkWindow(ink, box, thumbnail, sketch)


def _span(weights: np.ndarray) -> tuple[float, float]:
    """Where nearly all the ink lies along one axis."""
    weights = weights.clip(0)  # Rounding can leave a blank row below zero.
    shares = weights / max(weights.sum(), 1)
    places = np.arange(len(weights)) + 0.5
    centre = shares @ places
    reach = 1 + 2.6 * np.sqrt(shares @ (places - centre) ** 2)
    return centre - reach, centre + reach


def _area_means(sums: np.ndarray, box: Box, side: int) -> np.ndarray:
    """A box of the summed layer, reduced to a square. Its cost depends on `side` alone."""
    step_x = box.width / side
    step_y = box.height / side
    grid = np.array([[step_x, 0, box.x1], [0, step_y, box.y1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    corners = cv2.warpAffine(sums, grid, (side + 1, side + 1), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    columns = corners[:, 1:] - corners[:, :-1]
    return (columns[1:] - columns[:-1]) / np.float32(step_x * step_y)


def _cropped(layer: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
    crop = np.asarray(Image.fromarray(layer).crop(box))
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def sketches_agree(first: np.ndarray, second: np.ndarray) -> bool:
    """A rough `compare`, on a fiftieth of the pixels, which reads neither file."""
    a = first.astype(np.float32)
    b = second.astype(np.float32)
    layout, warp = _align(_blurred(a, 0.6), _blurred(b, 0.6), smoothing=1)
    if layout <= _SKETCH_CORRELATION:
        return False
    b = _warped(b, warp)
    detail = _cosine(a - _blurred(a, 1.5), b - _blurred(b, 1.5))
    return (layout + detail) / 2 > _SKETCH_CORRELATION


def compare(first: InkWindow, second: InkWindow) -> Likeness | None:
    """Align the two. They are copies if no spot differs in the part that both show."""
    height, width = min((window.box.height, window.box.width) for window in (first, second))
    scale = min(1.0, (_COMPARED_PIXELS / (width * height)) ** 0.5)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    layers = [first.shown(size), second.shown(size), first.on_page(size), second.on_page(size)]
    # Less detail only makes two pictures more alike, so a half-size look can rule a pair out.
    if min(size) > 2 * SKETCH:
        halves = [cv2.resize(layer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for layer in layers]
        if _overlaid(*halves, blur=0.6) is None:
            return None
    overlaid = _overlaid(*layers, blur=1.0)
    if overlaid is None:
        return None
    a, b = overlaid
    worst = cv2.blur(np.abs(a - b * (a.sum() / b.sum())), (3, 3)).max()
    return "copy" if worst < _COPY_DIFFERENCE * np.quantile(a, 0.99) else "variant"


def _overlaid(
    a: np.ndarray, b: np.ndarray, a_page: np.ndarray, b_page: np.ndarray, blur: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The aligned ink in the part that both pages show, or None if it is not alike enough for a variant."""
    a = _blurred(a, blur)
    b = _blurred(b, blur)
    correlation, warp = _align(a, b, smoothing=5)
    shared = cv2.erode(np.minimum(_warped(b_page, warp), a_page), np.ones((9, 9), np.uint8)) > 0.9
    a = a * shared
    b = _warped(b, warp) * shared
    return (a, b) if correlation and _cosine(a, b) > _VARIANT_CORRELATION else None


def _align(a: np.ndarray, b: np.ndarray, smoothing: int) -> tuple[float, np.ndarray]:
    """The correlation under the best affine warp, and that warp."""
    warp, stop = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    try:
        return cv2.findTransformECC(a, b, warp, cv2.MOTION_AFFINE, stop, np.empty(0, np.uint8), smoothing)
    except cv2.error:  # It raises when the pictures have too little in common to converge.
        return 0.0, warp


def _warped(layer: np.ndarray, warp: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(layer, warp, layer.shape[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)


def _blurred(layer: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(layer, (0, 0), sigma)


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.vdot(a, b) / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-9))
