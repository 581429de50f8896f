"""Glyphs to text: lines, fractions, and text that runs up the page."""

import re
from collections.abc import Sequence
from statistics import median

from ..data.diagram import Box
from .ink import Glyph, Ink, extent
from .line import read_line
from .recognizer import Reading

MAX_GLYPHS = 300
"""More pieces than this are a texture or a picture."""

MIN_CONFIDENCE = 0.5
# An exponent set so high that it makes a row of its own.
_RAISED_DELAY = re.compile(r"^- ?(\w) [zZ]$")


def read_text(ink: Ink) -> Reading:
    if not 0 < len(ink.glyphs) <= MAX_GLYPHS:
        return Reading("", 0.0)
    views = [ink]
    whole = extent(ink.glyphs)
    lying = median(glyph.box.width / glyph.box.height for glyph in ink.glyphs) > 1.05
    if whole.height > (1.2 if lying else 2.5) * whole.width and len(ink.glyphs) > 2:
        views += [ink.turned(-1), ink.turned(1)]
    readings = [read_glyphs(view, view.glyphs) for view in views]
    return max(readings, key=_plausibility)


def _plausibility(reading: Reading) -> float:
    """Text that is read the wrong way up loses letters, or falls into single ones."""
    letters = sum(len(word) for word in reading.text.split() if len(word) > 1)
    return reading.confidence + 0.02 * min(letters, 10)


def read_glyphs(ink: Ink, glyphs: Sequence[Glyph]) -> Reading:
    """Lines from top to bottom. Those that the model cannot read are drawings, and are left out."""
    if fraction := _find_fraction(glyphs):
        parts = _read_around(ink, glyphs, *fraction)
    else:
        parts = [read_line(ink, line) for line in rows(glyphs)]
    parts = [part for part in parts if part.text and part.confidence >= MIN_CONFIDENCE]
    if not fraction and any(part.text not in "+-" for part in parts):
        parts = [part for part in parts if part.text not in "+-"]  # The polarity of inputs.
    if not parts:
        return Reading("", 0.0)
    text = re.sub(r"(?<=[A-Za-z]-) ", "", " ".join(part.text for part in parts))
    text = _RAISED_DELAY.sub(r"z^-\1", text)
    return Reading(text, sum(part.confidence for part in parts) / len(parts))


def rows(glyphs: Sequence[Glyph]) -> list[list[Glyph]]:
    """Tall glyphs found the rows; indices, dots and signs then join the nearest."""
    found: list[list[Glyph]] = []
    for glyph in sorted(glyphs, key=lambda glyph: -glyph.box.height):
        box = glyph.box
        row = max(found, key=lambda row: _shared_height(row[0].box, box), default=None)
        small = row is not None and box.height < 0.8 * row[0].box.height
        needed = -0.3 * row[0].box.height if row and box.height < 0.4 * row[0].box.height else 0.0
        if row and _shared_height(row[0].box, box) > (needed if small else 0.3 * box.height):
            row.append(glyph)
        else:
            found.append([glyph])
    merged: list[list[Glyph]] = []
    for row in sorted(found, key=lambda row: row[0].box.center[1]):
        if merged and _side_by_side(extent(merged[-1]), extent(row)):
            merged[-1] += row
        else:
            merged.append(row)
    return merged


def phrases(row: Sequence[Glyph], gap: float) -> list[list[Glyph]]:
    """A row, split wherever more than `gap` pixels of paper separate its glyphs."""
    found: list[list[Glyph]] = []
    right = float("-inf")
    for glyph in sorted(row, key=lambda glyph: glyph.box.x1):
        if glyph.box.x1 - right > gap:
            found.append([])
        found[-1].append(glyph)
        right = max(right, glyph.box.x2)
    return found


def _side_by_side(upper: Box, lower: Box) -> bool:
    """As an exponent and its base are, though they share hardly any height."""
    height = max(upper.height, lower.height)
    gap = max(upper.x1 - lower.x2, lower.x1 - upper.x2)
    return -0.25 * height < gap < 0.7 * height and _shared_height(upper, lower) > -0.2 * height


def _shared_height(first: Box, second: Box) -> float:
    return min(first.y2, second.y2) - max(first.y1, second.y1)


def _find_fraction(glyphs: Sequence[Glyph]) -> tuple[Glyph, list[Glyph], list[Glyph]] | None:
    """The widest bar that spans the text above it and the text below it, which a minus sign does not."""
    bars = [glyph for glyph in glyphs if glyph.box.width >= 2.5 * glyph.box.height]
    for bar in sorted(bars, key=lambda bar: -bar.box.width):
        level = bar.box.center[1]
        above = _spanned(bar.box, [g for g in glyphs if g is not bar and g.box.center[1] < level], -1)
        below = _spanned(bar.box, [g for g in glyphs if g is not bar and g.box.center[1] > level], 0)
        if above and below:
            return bar, above, below
    return None


def _spanned(bar: Box, side: Sequence[Glyph], nearest: int) -> list[Glyph]:
    clear = [glyph for glyph in side if not glyph.box.y1 + 1 < bar.center[1] < glyph.box.y2 - 1]
    over = [glyph for glyph in clear if bar.x1 <= glyph.box.center[0] <= bar.x2]
    if not over:
        return []
    row = rows(over)[nearest]
    box = extent(row)
    beside = [g for g in clear if g not in over and _shared_height(g.box, box) > 0.5 * box.height]
    overhangs = any(max(g.box.x1 - box.x2, box.x1 - g.box.x2) < 0.4 * box.height for g in beside)
    minus = overhangs and bar.width < 2 * box.height
    dot = max(box.width, box.height) < min(0.45 * bar.width, 3.5 * bar.height)  # as in ÷
    return [] if minus or dot or -_shared_height(box, bar) > 1.2 * box.height else row


def _read_around(
    ink: Ink, glyphs: Sequence[Glyph], bar: Glyph, above: list[Glyph], below: list[Glyph]
) -> list[Reading]:
    whole = extent([bar, *above, *below])
    rest = [glyph for glyph in glyphs if glyph not in (bar, *above, *below)]
    level = [glyph for glyph in rest if whole.y1 <= glyph.box.center[1] <= whole.y2]
    before = [glyph for glyph in rest if glyph.box.center[1] < whole.y1]
    after = [glyph for glyph in rest if glyph.box.center[1] > whole.y2]
    left = [glyph for glyph in level if glyph.box.x1 < whole.x1]
    right = [glyph for glyph in level if glyph.box.x1 >= whole.x1]
    top, bottom = read_glyphs(ink, above), read_glyphs(ink, below)
    text = f"{_bracketed(top.text)}/{_bracketed(bottom.text)}"
    # With no neighbour to give it a size, the Laplace variable looks like a capital.
    text = re.sub(r"(?<![A-Za-z])S(?![A-Za-z]{3})|(?<=[a-z\d])S\b", "s", text)
    fraction = Reading(text, min(top.confidence, bottom.confidence))
    first, second, third, fourth = (read_glyphs(ink, part) for part in (before, left, right, after))
    return [first, second, fraction, third, fourth]


def _bracketed(term: str) -> str:
    outside_brackets = re.sub(r"\([^()]*\)|\^-", "", term)
    return f"({term})" if re.search(r".[-+/]", outside_brackets) else term
