"""Telling a photograph from a drawing. The detector has seen only drawings, and takes coins for nodes."""

import cv2
import numpy as np
from PIL import Image

# Of the real diagrams that the detector learnt from, none has less than three quarters.
_MIN_FLAT_SHARE = 0.6
_MIN_SMOOTH_SHARE = 0.55
_SIDE = 400
_TONE_WIDTH = 13


def is_photograph(image: Image.Image) -> bool:
    """A drawing is smooth between its strokes, in any colours. A snapshot of one is mostly two tones."""
    step = max(1, max(image.size) // _SIDE)
    size = max(image.width // step, 1), max(image.height // step, 1)
    grey = np.asarray(image.resize(size, Image.Resampling.NEAREST).convert("L"))
    if _flat_share(grey) >= _MIN_FLAT_SHARE or _smooth_share(grey) >= _MIN_SMOOTH_SHARE:
        return False
    reach = max(size) // 8 + 1
    smooth = cv2.blur(grey, (3, 3))
    lighting = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((reach, reach))), (reach, reach))
    return _flat_share(cv2.divide(smooth, lighting, scale=230)) < _MIN_FLAT_SHARE


def _smooth_share(grey: np.ndarray) -> float:
    """Of the pixels away from any stroke, those in a flat fill or an even gradient."""
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    is_clear = cv2.dilate(steps, np.ones((7, 7))) <= 60
    smooth = cv2.blur(grey.astype(np.float32), (3, 3))
    bend = np.abs(smooth - cv2.blur(smooth, (5, 5)))
    return float((bend[is_clear] < 0.15).sum() / max(is_clear.sum(), 1))


def _flat_share(grey: np.ndarray) -> float:
    shares = np.bincount(grey.ravel(), minlength=256) / grey.size
    covered = 0.0
    for _ in range(2):
        tones = np.convolve(shares, np.ones(_TONE_WIDTH), "same")
        level = int(tones.argmax())
        covered += tones[level]
        shares[max(level - _TONE_WIDTH // 2, 0) : level + _TONE_WIDTH // 2 + 1] = 0
    return covered
