"""Markup to ink, with the place of every character. It pastes cached glyphs, as mathtext is far slower."""

from dataclasses import dataclass, field
from functools import cache
from random import Random

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from ..markup import ACCENTS, BAR, CLOSE, LOWER, OPEN, RAISE

EM = 30
# How often each family is drawn, if it is installed. Matplotlib brings DejaVu and STIX.
FAMILIES = {
    "Liberation Sans": 20,
    "Liberation Serif": 20,
    "Nimbus Sans": 6,
    "Nimbus Roman": 6,
    "STIXGeneral": 6,
    "CMU Serif": 12,
    "Carlito": 7,
    "Caladea": 4,
    "DejaVu Sans": 4,
    "DejaVu Serif": 1,
    "Open Sans": 3,
    "Nimbus Sans Narrow": 2,
    "CMU Sans Serif": 2,
    "Liberation Mono": 1,
    "Nimbus Mono PS": 1,
    "P052": 2,
    "C059": 2,
    "URW Gothic": 1,
    "URW Bookman": 1,
    "Comic Neue": 1,
}
FALLBACKS = ("STIXGeneral", "DejaVu Sans", "WenQuanYi Micro Hei")
_ACCENT_SHAPES = dict(zip(ACCENTS, "ˆ¯˜˙", strict=True))


@dataclass
class GlyphRow:
    """Bitmaps placed about a baseline at y = 0."""

    width: float = 0
    pieces: list[tuple[float, float, np.ndarray, int]] = field(default_factory=list)
    """Left, top, bitmap, and the index of its character in the markup, or -1."""

    def place(self, other: "GlyphRow", x: float, y: float) -> None:
        self.pieces += [(left + x, top + y, bitmap, at) for left, top, bitmap, at in other.pieces]
        self.width = max(self.width, x + other.width)

    @property
    def top(self) -> float:
        return min((top for _, top, _, _ in self.pieces), default=0)

    @property
    def bottom(self) -> float:
        return max((top + len(bitmap) for _, top, bitmap, _ in self.pieces), default=0)


class Typesetter:
    """One random style."""

    def __init__(self, random: Random, is_maths: bool) -> None:
        installed = [family for family in FAMILIES if family in _faces()]
        self.family = random.choices(installed, [FAMILIES[family] for family in installed])[0]
        self.bold = random.random() < 0.3
        self.italic = random.random() < (0.65 if is_maths else 0.12)
        self.italic_digits = self.italic and random.random() < 0.3
        self.italic_indices = self.italic and random.random() < 0.7
        self.script = random.choice([0.6, 0.67, 0.67, 0.73, 0.8])
        self.drop = random.uniform(0.1, 0.3)
        self.lift = random.uniform(0.3, 0.52)
        self.tracking = random.uniform(-0.035, 0.06)
        self.operator_gap = random.choice([0, 0.08, 0.2, 0.25]) if is_maths else 0
        self.minus = "−" if is_maths and random.random() < 0.65 else "-"
        self.bar_gap = random.uniform(0.08, 0.35)
        self.bar_overhang = random.choice([0, 0.1, 0.1, 0.3, 0.7])
        self.bar_thickness = random.choice([1, 2, 2, 3])
        self.leading = random.uniform(0.98, 1.4)
        self.centred = random.random() < 0.88
        self.underscores = not is_maths and random.random() < 0.4

    def paragraph(self, markup: str, breaks: list[int]) -> GlyphRow:
        """`breaks` are the indices of the spaces at which lines end."""
        starts = [0, *(index + 1 for index in breaks)]
        ends = [*breaks, len(markup)]
        lines = [self._row(markup[:end], start, EM)[0] for start, end in zip(starts, ends, strict=True)]
        width = max(line.width for line in lines)
        whole = GlyphRow()
        y = 0.0
        for line in lines:
            y = max(y + self.leading * EM, whole.bottom - line.top + 1)
            whole.place(line, (width - line.width) / 2 * self.centred, y)
        return whole

    def _row(self, markup: str, at: int, size: int) -> tuple[GlyphRow, int]:
        """Sets characters up to the mark that closes this row, and returns the index after that."""
        row = GlyphRow()
        index_start = None
        small = max(round(size * self.script), 12)
        while at < len(markup) and markup[at] not in (BAR, CLOSE, LOWER):
            character = markup[at]
            if character == OPEN:
                at = self._fraction(row, markup, at + 1, size)
            elif character == RAISE:
                exponent, at = self._row(markup, at + 1, small)
                row.place(exponent, index_start or row.width, -self.lift * size)
            elif character == "_" and not self.underscores and markup[at + 1 : at + 2].isalnum():
                index_start = row.width
                at = self._index(row, markup, at + 1, small, self.drop * size)
                continue
            else:
                if character != " " or index_start is None or markup[at + 2 : at + 3].isalpha():
                    self._add(row, character, at, size, 0, self.italic)
                at += 1
            index_start = None
        return row, at + 1

    def _index(self, row: GlyphRow, markup: str, at: int, size: int, drop: float) -> int:
        while markup[at : at + 1].isalnum() or (
            markup[at : at + 1] == "," and markup[at + 1 : at + 2].isalnum()
        ):
            self._add(row, markup[at], at, size, drop, self.italic_indices)
            at += 1
        return at

    def _fraction(self, row: GlyphRow, markup: str, at: int, size: int) -> int:
        top, after_bar = self._row(markup, at, size)
        bottom, end = self._row(markup, after_bar, size)
        width = max(top.width, bottom.width, 2) + 2 * self.bar_overhang * size
        left = row.width + 0.1 * size
        level = -0.28 * size
        gap = self.bar_gap * size
        row.place(top, left + (width - top.width) / 2, level - gap - max(top.bottom, 0.05 * size))
        row.place(bottom, left + (width - bottom.width) / 2, level + 1 + gap - min(bottom.top, -0.55 * size))
        row.pieces.append((left, level, np.full((self.bar_thickness, round(width)), 255, np.uint8), -1))
        row.width = left + width + 0.1 * size
        return end

    def _add(self, row: GlyphRow, character: str, at: int, size: int, y: float, italic: bool) -> None:
        slanted = (italic and character.isalpha()) or self.italic_digits
        shape = _ACCENT_SHAPES.get(character, self.minus if character == "-" else character)
        size = round(1.4 * size) if character in "∫↑↓" else size
        bitmap, left, top, advance = _glyph(self.family, self.bold, slanted, shape, size)
        if character in ACCENTS and row.pieces:
            x, base_top, base, _ = row.pieces[-1]
            row.pieces.append(
                (x + (base.shape[1] - bitmap.shape[1]) / 2 + 1, base_top - len(bitmap) - 2, bitmap, at)
            )
            return
        gap = self.operator_gap * size if character in "+-=" and row.pieces and size == EM else 0
        if bitmap.size:
            row.pieces.append((row.width + gap + left, y + top, bitmap, at))
        row.width += advance + 2 * gap + self.tracking * size


def paint(row: GlyphRow, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The tight ink, and the centre of each of `length` characters, which is NaN for one that leaves none."""
    centres = np.full((length, 2), np.nan, np.float32)
    if not row.pieces:
        return np.zeros((EM, EM), np.uint8), centres
    left = min(x for x, *_ in row.pieces)
    right = max(x + bitmap.shape[1] for x, _, bitmap, _ in row.pieces)
    top = row.top
    ink = np.zeros((int(row.bottom - top) + 2, int(right - left) + 2), np.uint8)
    for x, y, bitmap, at in row.pieces:
        height, width = bitmap.shape
        x = round(x - left)
        y = round(y - top)
        window = ink[y : y + height, x : x + width]
        np.maximum(window, bitmap, out=window)
        if at >= 0:
            centres[at] = x + width / 2, y + height / 2
    return ink, centres


@cache
def _faces() -> dict[str, dict[tuple[bool, bool], str]]:
    """For each family, the file of each (bold, italic) face."""
    faces: dict[str, dict[tuple[bool, bool], str]] = {}
    for font in sorted(font_manager.FontManager().ttflist, key=lambda font: len(font.fname)):
        style = int(font.weight) >= 600, font.style != "normal"
        if int(font.weight) >= 400:
            faces.setdefault(font.name, {}).setdefault(style, font.fname)
    return faces


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _glyph(
    family: str, bold: bool, italic: bool, shape: str, size: int
) -> tuple[np.ndarray, int, int, float]:
    """Its bitmap, the bitmap's offset from the pen, and how far the pen moves."""
    families = [_faces()[name] for name in (family, *FALLBACKS) if name in _faces()]
    paths = [faces.get((bold, italic)) or next(iter(faces.values())) for faces in families]
    font = _font(next((path for path in paths if ord(shape) in _characters(path)), paths[0]), size)
    image = Image.new("L", (3 * size, 3 * size))
    ImageDraw.Draw(image).text((size, 2 * size), shape, 255, font, anchor="ls")
    extent = image.getbbox() or (0, 0, 0, 0)
    return np.asarray(image.crop(extent)), extent[0] - size, extent[1] - 2 * size, font.getlength(shape)
