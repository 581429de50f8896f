"""The chance that a figure is a block diagram."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ...data.contrast import on_light_paper, rescale
from ...runtime.onnx import open_session

if TYPE_CHECKING:
    import onnxruntime

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "classifier.onnx"

_PIXELS = 220_000
_LONGEST_SIDE = 896
_STRIDE = 32


def diagram_chance(image: Image.Image) -> float:
    return float(np.asarray(_session().run(None, {"images": as_input(reduced(image))})[0]).item())


def reduced(image: Image.Image) -> np.ndarray:
    """Every figure gets the same area, so that a long strip stays legible."""
    grey = on_light_paper(image)
    return rescale(grey, min(np.sqrt(_PIXELS / grey.size), _LONGEST_SIDE / max(grey.shape)))


def as_input(grey: np.ndarray) -> np.ndarray:
    padded = np.pad(grey, [(0, -side % _STRIDE) for side in grey.shape], constant_values=255)
    return np.repeat(padded[None, None], 3, axis=1).astype(np.float32) / 255  # [1, 3, height, width]


@cache
def _session() -> "onnxruntime.InferenceSession":
    return open_session(SHIPPED_WEIGHTS, threads=1)
