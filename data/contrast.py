"""A diagram as dark ink on light paper, whatever its colours: what the built-in models look at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image

_held = ContextVar[tuple[Image.Image, Callable[[], np.ndarray]] | None]("held", default=None)


def on_light_paper(image: Image.Image) -> np.ndarray:
    """Grey levels stretched to the full range, and inverted if the background is dark. Do not change them."""
    held = _held.get()
    return held[1]() if held and held[0] is image else _stretched(image)


@contextmanager
def sharing_light_paper(image: Image.Image) -> Iterator[None]:
    """In this block, where `image` must stay as it is, all who ask for it on light paper get one array."""
    token = _held.set((image, cache(partial(_stretched, image))))
    try:
        yield
    finally:
        _held.reset(token)


def _stretched(image: Image.Image) -> np.ndarray:
    grey = np.asarray(image.convert("L"))
    share_below = np.cumsum(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()) / grey.size
    darkest, median, lightest = np.searchsorted(share_below, [0.001, 0.5, 0.999])
    levels = ((np.arange(256) - darkest) / max(lightest - darkest, 48)).clip(0, 1)
    if lightest - darkest < 48:  # Nothing but noise, which stretching would turn into ink.
        levels += 1 - levels[lightest]
    elif levels[median] < 0.35:
        levels = 1 - levels
    return cv2.LUT(grey, (levels.clip(0, 1) * 255).round().astype(np.uint8))


def rescale(pixels: np.ndarray, factor: float) -> np.ndarray:
    """Resize without losing thin lines."""
    height, width = pixels.shape[:2]
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
