"""A diagram as dark ink on light paper, whatever its colours: what the built-in models look at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image

from .background import DARK, STROKE_CONTRAST, Ground

_held = ContextVar[tuple[Image.Image, Callable[[], np.ndarray]] | None]("held", default=None)


def on_light_paper(image: Image.Image) -> np.ndarray:
    """Grey levels stretched to the full range, and inverted where the paper is dark. Do not change them."""
    held = _held.get()
    return held[1]() if held and held[0] is image else _lightened(image)


@contextmanager
def sharing_light_paper(image: Image.Image) -> Iterator[None]:
    """In this block, where `image` must stay as it is, all who ask for it on light paper get one array."""
    token = _held.set((image, cache(partial(_lightened, image))))
    try:
        yield
    finally:
        _held.reset(token)


def _lightened(image: Image.Image) -> np.ndarray:
    grey = _stretched(np.asarray(image.convert("L")))
    ground = Ground.of(grey)
    if ground is None:
        return grey
    sheets = ground.sheets()
    if not sheets.any():
        return 255 - grey if ground.is_dark() else grey
    is_dark = np.median(ground.tones[sheets]) < DARK
    size = grey.shape[::-1]
    # The step from a sheet to its surround would be read as a frame, so a rim on each side is left blank.
    mask = sheets.astype(np.uint8)
    inside = cv2.resize(cv2.erode(mask, np.ones((5, 5))), size, interpolation=cv2.INTER_NEAREST)
    outside = cv2.resize(1 - cv2.dilate(mask, np.ones((11, 11))), size, interpolation=cv2.INTER_NEAREST)
    on_sheets = _stretched(255 - grey if is_dark else grey, where=inside)
    paper = int(np.median(on_sheets[inside > 0]))
    marks = cv2.absdiff(grey, cv2.resize(ground.tones, size)) * outside
    marks[marks < STROKE_CONTRAST] = 0
    return np.where(inside, on_sheets, paper - marks.clip(max=paper))


def _stretched(grey: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    counts = cv2.calcHist([grey], [0], where, [256], [0, 256]).ravel()
    darkest, lightest = np.searchsorted(
        np.cumsum(counts, dtype=float) / counts.sum(dtype=float), [0.001, 0.999]
    )
    levels = ((np.arange(256) - darkest) / max(lightest - darkest, 48)).clip(0, 1)
    if lightest - darkest < 48:  # Nothing but noise, which stretching would turn into ink.
        levels += 1 - levels[lightest]
    return cv2.LUT(grey, (levels.clip(0, 1) * 255).round().astype(np.uint8))


def rescale(pixels: np.ndarray, factor: float) -> np.ndarray:
    """Resize without losing thin lines."""
    height, width = pixels.shape[:2]
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
