"""Type names for symbols, from their outline and the drawing inside it."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from ..data.diagram import Box
from .ink import BlockInk, Glyph, extent

Shape = Literal["round", "triangle", "trapezoid", "other"]

_SIGNS = {"+": "Sum", "Σ": "Sum", "×": "Mixer", "∫": "Integrator", "~": "Oscillator"}
_EMPTY: dict[Shape, str] = {"round": "Sum", "triangle": "Gain", "trapezoid": "Mux", "other": "Block"}


def shape_of(block: BlockInk) -> Shape:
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


def drawn_type(block: BlockInk, shape: Shape) -> str | None:
    """The type of a symbol whose drawing could be mistaken for a letter."""
    ink = block.ink
    if shape == "triangle" and _stands_on_a_mast(block):
        return "Antenna"
    if not ink.glyphs:
        return None
    largest = max(ink.glyphs, key=lambda glyph: glyph.box.width * glyph.box.height)
    box, whole, strokes = largest.box, extent(ink.glyphs), ink.strokes(largest)
    wide = [glyph for glyph in ink.glyphs if glyph.box.width > 0.8 * whole.width]
    if len(wide) > 1 and sum(_is_wave(ink.strokes(glyph)) for glyph in wide) >= len(wide) / 2:
        return "Filter"
    if box.width * box.height < 0.8 * whole.width * whole.height:
        return None
    if _is_cross(strokes, upright=True):
        return "Amplifier" if shape == "triangle" else "Sum"
    if shape == "round":
        if _is_cross(strokes, upright=False):
            # Control diagrams cross their summing nodes too, and write the signs in the quarters.
            signs = sum(glyph.box.width > 0.15 * box.width for glyph in ink.glyphs) > 1
            return "Sum" if signs else "Mixer"
        if _is_wave(strokes):
            return "Oscillator"
        return "Multiplier" if strokes.mean() > 0.72 and 0.8 < box.width / box.height < 1.25 else None
    if _is_staircase(strokes):
        return "Comparator" if shape == "triangle" else "Quantizer"
    return "Integrator" if len(ink.glyphs) == 1 and _is_integral(strokes) else None


def written_type(text: str, shape: Shape) -> str | None:
    """The type of a symbol that holds only signs."""
    signs = set(text) - {" "}
    if signs and signs <= set("+-±_"):
        return "Amplifier" if shape == "triangle" else "Sum" if shape == "round" or "+" in signs else None
    if shape == "round" and signs - set("+-") <= set("ΣME") and 0 < len(text.strip("+- ")) < 2:
        return "Sum"
    if text in ("x", "X") and shape != "triangle":
        return "Mixer"
    return _SIGNS.get(text)


def empty_type(shape: Shape) -> str:
    return _EMPTY[shape]


def rate_sign(strokes: np.ndarray) -> str | None:
    """An arrow or a slash before a number, which the model takes for a 1."""
    if min(strokes.shape) > 2 and np.corrcoef(np.nonzero(strokes)).min() < -0.85:
        return "/"
    for sign, rows in (("↑", strokes), ("↓", strokes[::-1])):
        head, tail = rows[: len(rows) // 2].any(0), rows[-max(len(rows) // 3, 1) :].any(0)
        centred = abs((np.flatnonzero(tail).mean() + 0.5) / tail.size - 0.5) < 0.13
        if centred and head.all() and tail.mean() < 0.55 and rows[0].mean() < 0.6:
            return sign
    return None


def division_sign(line: Sequence[Glyph]) -> list[Glyph]:
    """A bar and the two dots about its middle, if there are any. The model often reads only a minus."""
    for bar in (glyph for glyph in line if glyph.box.width > 1.3 * glyph.box.height):
        level, width = bar.box.center[1], bar.box.width
        dots = [glyph for glyph in line if glyph is not bar and _is_dot(glyph.box, bar.box)]
        offsets = sorted(dot.box.center[1] - level for dot in dots)
        if len(dots) == 2 and offsets[0] < 0 < offsets[1] and abs(sum(offsets)) < 0.25 * width:
            return [bar, *dots]
    return []


def _is_dot(box: Box, bar: Box) -> bool:
    across, down = (abs(a - b) / bar.width for a, b in zip(box.center, bar.center, strict=True))
    return max(box.width, box.height) < 0.5 * bar.width and across < 0.2 and down < 0.8


def _stands_on_a_mast(block: BlockInk) -> bool:
    if block.outline is None:
        return False
    _, top, _, height = cv2.boundingRect(block.outline)
    return (
        top - block.box.y1 < 0.2 * block.box.height and block.box.y2 - top - height > 0.38 * block.box.height
    )


def _is_cross(strokes: np.ndarray, upright: bool) -> bool:
    height, width = strokes.shape
    y, x = np.nonzero(strokes)
    x, y = abs((x + 0.5) / width - 0.5), abs((y + 0.5) / height - 0.5)
    on_arms = (np.minimum(x, y) < 0.18).mean() > 0.94 if upright else (abs(x - y) < 0.22).mean() > 0.9
    centred = ((x < 0.12) & (y < 0.12)).any()
    return bool(on_arms and centred and 0.6 < width / height < 1.6 and strokes.mean() < 0.7)


def _is_integral(strokes: np.ndarray) -> bool:
    """Tall, with a hook at each end and no crossbar."""
    height, width = strokes.shape
    if height < max(1.8 * width, 10):
        return False
    end = height // 6
    top, bottom = (np.nonzero(part)[1].mean() / width for part in (strokes[:end], strokes[-end:]))
    hooked = min(strokes[:end].any(0).mean(), strokes[-end:].any(0).mean()) > 0.4
    return bool(hooked and top - bottom > 0.3 and strokes[end:-end].mean(1).max() < 0.55)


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
