"""Type names for symbols, from their outline and the drawing inside it."""

from typing import Literal

import cv2
import numpy as np

from .ink import Block, Ink, extent

Shape = Literal["round", "triangle", "trapezoid", "other"]

_SIGNS = {"+": "Sum", "Σ": "Sum", "×": "Mixer", "∫": "Integrator", "~": "Oscillator"}
_EMPTY: dict[Shape, str] = {"round": "Sum", "triangle": "Gain", "trapezoid": "Mux", "other": "Block"}


def shape_of(block: Block) -> Shape:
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


def drawn_type(block: Block, shape: Shape) -> str | None:
    """The type of a symbol whose drawing could be mistaken for a letter."""
    ink = block.ink
    if not ink.glyphs or shape == "triangle":
        return None
    largest = max(ink.glyphs, key=lambda glyph: glyph.box.width * glyph.box.height)
    box, whole = largest.box, extent(ink.glyphs)
    alone = box.width * box.height > 0.8 * whole.width * whole.height
    strokes = ink.crop([largest]) > 110
    if alone and 0.6 < box.width / box.height < 1.6:
        y, x = np.nonzero(strokes)
        x, y = abs((x + 0.5) / box.width - 0.5), abs((y + 0.5) / box.height - 0.5)
        centred = ((x < 0.12) & (y < 0.12)).any()
        if centred and (np.minimum(x, y) < 0.18).mean() > 0.95 and strokes.mean() < 0.65:
            return "Sum"
        if centred and shape == "round" and (abs(x - y) < 0.22).mean() > 0.9 and strokes.mean() < 0.7:
            # Control diagrams cross their summing nodes too, and write the signs in the quarters.
            return "Sum" if _has_signs(ink, box.width) else "Mixer"
    if shape == "round":
        return "Oscillator" if alone and _is_wave(strokes) else None
    if len(ink.glyphs) > 1 and sum(_is_wave(ink.crop([glyph]) > 110) for glyph in ink.glyphs) > 1:
        return "Filter"
    return "Quantizer" if alone and _is_staircase(strokes) else None


def written_type(text: str, shape: Shape) -> str | None:
    """The type of a symbol that holds only signs."""
    signs = set(text) - {" "}
    if signs and signs <= set("+-±_"):
        return "Amplifier" if shape == "triangle" else "Sum" if shape == "round" or "+" in signs else None
    if shape == "round" and signs - set("+-") <= {"Σ"} and signs:
        return "Sum"
    if text in ("x", "X") and shape != "triangle":
        return "Mixer"
    return _SIGNS.get(text)


def empty_type(shape: Shape) -> str:
    return _EMPTY[shape]


def _has_signs(ink: Ink, size: float) -> bool:
    return sum(glyph.box.width > 0.15 * size for glyph in ink.glyphs) > 1


def _profile(strokes: np.ndarray) -> np.ndarray | None:
    """The height of a single curve in each column, from 0 to 1, or None if the drawing is not one."""
    crossings = (np.diff(strokes.astype(np.int8), axis=0, prepend=0) == 1).sum(0)
    if min(strokes.shape) < 3 or (crossings == 1).mean() < 0.9:
        return None
    rows = np.arange(len(strokes))[:, None]
    return ((strokes * rows).sum(0) / np.maximum(strokes.sum(0), 1))[crossings > 0] / (len(strokes) - 1)


def _is_wave(strokes: np.ndarray) -> bool:
    profile = _profile(strokes)
    if profile is None or strokes.shape[1] < 1.25 * strokes.shape[0]:
        return False
    period = np.sin(np.linspace(0, 2 * np.pi, len(profile)))
    return bool(np.ptp(profile) > 0.3 and abs(np.corrcoef(profile, period)[0, 1]) > 0.75)


def _is_staircase(strokes: np.ndarray) -> bool:
    profile = _profile(strokes)
    if profile is None or not 0.5 < strokes.shape[1] / strokes.shape[0] < 2.5 or strokes.mean() > 0.35:
        return False
    rises = np.diff(profile)
    return bool(profile[0] - profile[-1] > 0.6 and rises.max() < 0.08 and (abs(rises) < 0.01).mean() > 0.5)
