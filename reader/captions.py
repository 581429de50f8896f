"""The caption above or below a symbol that holds no text."""

import re
from collections.abc import Sequence

import numpy as np

from ..data.diagram import Box
from .ink import INKED, Glyph, Ink, against, cut_out, extent
from .layout import MAX_GLYPHS, phrases, read_glyphs, rows

_WORD = re.compile(r"[^\W\d]\S")
_QUANTITY = re.compile(r"(.+=\s*)?[-+\d., ]+[A-Za-zμ/]{1,5}")


def read_caption(grey: np.ndarray, box: Box, boxes: Sequence[Box]) -> str:
    reach = max(min(box.width, box.height), 0.05 * max(grey.shape))
    pixels, own = cut_out(grey, box, 2.5 * reach, 1.5 * reach)
    if not pixels.size:
        return ""
    strength = against(pixels, float(np.median(pixels)), pixels)
    ink = Ink(strength, strength > INKED)
    dx, dy = own.x1 - box.x1, own.y1 - box.y1
    blocks = [other.moved(dx, dy) for other in boxes]
    letters = [glyph for glyph in ink.glyphs if _is_letter(glyph.box, reach, pixels.shape, blocks)]
    if len(letters) > MAX_GLYPHS:
        return ""
    above = _stack([g for g in letters if g.box.center[1] < own.y1 + 0.15 * own.height], own, upwards=True)
    below = _stack([g for g in letters if g.box.center[1] > own.y2 - 0.15 * own.height], own, upwards=False)
    for caption in sorted(filter(None, (above, below)), key=lambda lines: _gap(extent(lines), own)):
        if any(_gap(extent(caption), other) < 0.5 * _gap(extent(caption), own) for other in blocks):
            continue
        text, confidence, _ = read_glyphs(ink, caption)
        if confidence > 0.8 and _WORD.search(text) and not _QUANTITY.fullmatch(text):
            return text
    return ""


def _is_letter(box: Box, reach: float, shape: tuple[int, ...], blocks: Sequence[Box]) -> bool:
    x, y = box.center
    whole = box.x1 > 0 and box.y1 > 0 and box.x2 < shape[1] and box.y2 < shape[0]
    free = not any(block.x1 < x < block.x2 and block.y1 < y < block.y2 for block in blocks)
    return whole and free and box.height < 0.8 * reach and box.width < 2 * reach


def _stack(letters: Sequence[Glyph], box: Box, upwards: bool) -> list[Glyph]:
    """The lines that are centred on the box and follow it closely."""
    lines = [line for row in rows(letters) for line in phrases(row, 0.9 * row[0].box.height)]
    caption: list[Glyph] = []
    last = box
    for line in reversed(lines) if upwards else lines:
        place = extent(line)
        centred = abs(place.center[0] - box.center[0]) < 0.35 * max(box.width, place.width)
        if centred and place.height > 4 and _gap(place, last) < (0.8 if caption else 1.6) * place.height:
            caption += line
            last = place
    return caption


def _gap(first: Box, second: Box) -> float:
    across = max(first.x1 - second.x2, second.x1 - first.x2, 0)
    return across + max(first.y1 - second.y2, second.y1 - first.y2, 0)
