"""A name for a symbol that holds no text, from its outline and the drawing inside it.

No labels say which symbol is a filter and which an oscillator, so these are rules. They only give names.
"""

from typing import Literal

import cv2
import numpy as np

from ..data.diagram import Box
from .ink import BlockInk, look_inside

Shape = Literal["round", "triangle", "trapezoid", "other"]


def symbol_name(grey: np.ndarray, box: Box) -> str:
    block = look_inside(grey, box)
    shape = _shape_of(block)
    if shape == "triangle" and _stands_on_a_mast(block):
        return "Antenna"
    if not block.pieces:
        return "Mux" if shape == "trapezoid" else "Block"
    largest = max(block.pieces, key=np.size)
    wide = [piece for piece in block.pieces if piece.shape[1] > 0.8 * largest.shape[1]]
    if len(wide) > 1 and sum(map(_is_wave, wide)) >= len(wide) / 2:
        return "Filter"
    if shape == "round" and _is_wave(largest):
        return "Oscillator"
    if shape != "round" and _is_staircase(largest):
        return "Comparator" if shape == "triangle" else "Quantizer"
    return "Mux" if shape == "trapezoid" else "Block"


def _shape_of(block: BlockInk) -> Shape:
    if block.outline is None:
        return "other"
    outline = block.outline.astype(np.float32)
    area = cv2.contourArea(outline)
    _, _, width, height = cv2.boundingRect(block.outline)
    share = area / max((width - 1) * (height - 1), 1)
    corners = len(cv2.approxPolyDP(outline, 0.02 * cv2.arcLength(outline, True), True))
    if area > 0.82 * cv2.minEnclosingTriangle(outline)[0]:
        return "triangle"
    if corners > 5 and share < 0.86 and 0.55 < width / height < 1.8:
        return "round"
    return "trapezoid" if corners == 4 and 0.6 < share < 0.88 else "other"


def _stands_on_a_mast(block: BlockInk) -> bool:
    if block.outline is None:
        return False
    _, top, _, height = cv2.boundingRect(block.outline)
    return (
        top - block.box.y1 < 0.2 * block.box.height and block.box.y2 - top - height > 0.38 * block.box.height
    )


def _profile(strokes: np.ndarray) -> np.ndarray | None:
    """The height of a single curve in each column, from 0 to 1, or None if the drawing is not one."""
    crossings = (np.diff(strokes.astype(np.int8), axis=0, prepend=0) == 1).sum(0)
    if min(strokes.shape) < 3 or (crossings == 1).mean() < 0.8:
        return None
    rows = np.arange(len(strokes))[:, None]
    return ((strokes * rows).sum(0) / np.maximum(strokes.sum(0), 1))[crossings > 0] / (len(strokes) - 1)


def _is_wave(strokes: np.ndarray) -> bool:
    profile = _profile(strokes)
    if profile is None or strokes.shape[1] < 1.1 * strokes.shape[0]:
        return False
    periods = [np.sin(np.linspace(0, turns * np.pi, len(profile))) for turns in (2, 3, 4)]
    return bool(np.ptp(profile) > 0.3 and abs(np.corrcoef(profile, periods)[0, 1:]).max() > 0.75)


def _is_staircase(strokes: np.ndarray) -> bool:
    profile = _profile(strokes)
    if profile is None or not 0.5 < strokes.shape[1] / strokes.shape[0] < 2.5 or strokes.mean() > 0.35:
        return False
    rises = np.diff(profile)
    return bool(profile[0] - profile[-1] > 0.6 and rises.max() < 0.08 and (abs(rises) < 0.01).mean() > 0.5)
