"""One line of glyphs to text, with the indices, exponents and arrows that the model alone gets wrong."""

import re
from collections.abc import Sequence

import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box
from .ink import Glyph, Ink, extent
from .recognizer import Reading, recognizer
from .spelling import respell
from .symbols import division_sign, rate_sign

_SURE = 0.93
_SHORT = 10
# The base is a variable or a bracket, and not the last letter of a word.
_EXPONENT = re.compile(r"(?<=[zZse)])(?<![a-z]{3}[se])\s?([-−]\s?\w+|\d)")
_SUPERSCRIPTS = re.compile("[⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ]+")


def read_line(ink: Ink, line: Sequence[Glyph]) -> Reading:
    line = sorted(line, key=lambda glyph: glyph.box.x1)
    reading = _read_whole(ink, line)
    if "÷" in reading.text or not (sign := division_sign(line)):
        return reading
    middle = sign[0].box.center[0]
    before = [glyph for glyph in line if glyph not in sign and glyph.box.center[0] < middle]
    after = [glyph for glyph in line if glyph not in sign and glyph not in before]
    left, right = (read_line(ink, part) if part else Reading("", 1.0) for part in (before, after))
    divided = Reading(f"{left.text} ÷{right.text}".strip(), min(left.confidence, right.confidence))
    # A faint letter can fall into the same three pieces, but then the model reads it.
    return max(divided, reading, key=lambda found: len(re.findall("[A-Za-z0-9]", found.text)))


def _read_whole(ink: Ink, line: Sequence[Glyph]) -> Reading:
    crop = ink.crop(line)
    reading = recognizer().read(crop)
    if reading.confidence < _SURE and len(reading.text) < _SHORT:
        reading = max(reading, recognizer().read(crop, enlarged=True), key=lambda found: found.confidence)
    text = _SUPERSCRIPTS.sub(r"^\g<0>", _with_exponents(reading, line))
    confidence = reading.confidence
    lost = len(reading.text) < len(line) or confidence < _SURE or re.search("[}lo]", text)
    if lost and len(line) < _SHORT and any(_is_index(glyph.box, line[0].box) for glyph in line):
        level = recognizer().read(_with_indices_levelled(ink, line))
        if level.confidence > 0.8 and len(level.text) >= len(reading.text):
            text, confidence = level.text, level.confidence
    if re.fullmatch(r"[1lIt|/(]\s?[\dA-Z]{1,2}", text) and len(line) > 1:
        text = (rate_sign(ink.strokes(line[0])) or text[0]) + text[1:]
    return Reading(respell(text), confidence)


def _with_exponents(reading: Reading, line: Sequence[Glyph]) -> str:
    left = line[0].box.x1

    def box_at(index: int) -> Box:
        return min(
            (g.box for g in line), key=lambda box: abs(box.center[0] - left - reading.positions[index])
        )

    def mark(found: re.Match[str]) -> str:
        base, last = box_at(found.start() - 1), box_at(found.end() - 1)
        if last.y2 >= base.y1 + 0.7 * base.height:
            return found[0]
        between = [g.box for g in line if base.center[0] < g.box.center[0] < last.center[0]]
        missed_minus = found[1].isdigit() and any(box.width > 1.3 * box.height for box in between)
        return "^" + "-" * missed_minus + found[1].replace(" ", "")

    return _EXPONENT.sub(mark, reading.text)


def _is_index(box: Box, base: Box) -> bool:
    lowered = box.y2 > base.y2 + 0.12 * base.height and box.y1 > base.y1 + 0.4 * base.height
    return lowered and 0.35 * base.height < box.height < 0.95 * base.height


def _with_indices_levelled(ink: Ink, line: Sequence[Glyph]) -> np.ndarray:
    """The line set again, with its indices as large as the first letter and on the same level."""
    whole, base = extent(line), line[0].box
    columns = []
    for glyph in line:
        pixels, top = ink.crop([glyph]), glyph.box.y1
        if _is_index(glyph.box, base):
            pixels, top = rescale(pixels, base.height / glyph.box.height), base.y1
        above = int(top - whole.y1)
        below = int(whole.height) - above - len(pixels)
        columns.append(np.pad(pixels, ((above, below), (0, int(0.12 * base.height) + 1))))
    return np.hstack(columns)
