"""A PDF page's text layer, as words."""

import ctypes
import math
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from ..data.diagram import Box, Point
from .figure import UNKNOWN, PrintedWord

_SUBPIXELS = 100


class _Letter(NamedTuple):
    text: str
    box: Box
    size: float
    along: float
    """Where it starts, measured in its direction of writing."""
    baseline: float
    """Measured at a right angle to that, downwards."""
    angle: int


def page_words(page: pypdfium2.PdfPage) -> list[PrintedWord]:
    """In points from the upper left corner of the page as it is shown."""
    words = []
    for number, line in enumerate(_lines(_letters(page))):
        for style, run in groupby(line, key=_style):
            letters = list(run)
            if style:
                box = Box.enclosing(letter.box for letter in letters)
                words.append(PrintedWord("".join(letter.text for letter in letters), box, number, *style))
            elif words:
                words[-1] = words[-1]._replace(text=words[-1].text + " ")
    return words


def _letters(page: pypdfium2.PdfPage) -> Iterator[_Letter]:
    layer = page.get_textpage()
    shown = _as_shown(page)
    matrix = pdfium.FS_MATRIX()
    x = ctypes.c_double()
    y = ctypes.c_double()
    last = None
    for i in range(layer.count_chars()):
        text = _character(layer, i)
        if text.isspace():
            if last:
                yield last._replace(text=" ")
            continue
        drawn = pdfium.FPDFText_GetTextObject(layer, i)
        # What OCR has laid invisibly over a scan is no surer than our own reading.
        if not text or pdfium.FPDFTextObj_GetTextRenderMode(drawn) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
            continue
        pdfium.FPDFText_GetMatrix(layer, i, matrix)
        pdfium.FPDFText_GetCharOrigin(layer, i, x, y)
        left, bottom, right, top = layer.get_charbox(i)
        box = Box.bounding([shown(left, bottom), shown(right, top)])
        angle = math.atan2(matrix.b, matrix.a)
        size = pdfium.FPDFText_GetFontSize(layer, i) * math.hypot(matrix.c, matrix.d)
        size = max(size, 0.5 * max(box.width, box.height))  # Some fonts keep their scale to themselves.
        along = x.value * math.cos(angle) + y.value * math.sin(angle)
        baseline = x.value * math.sin(angle) - y.value * math.cos(angle)
        last = _Letter(text, box, size, along, baseline, round(math.degrees(angle)))
        yield last


def _character(layer: pypdfium2.PdfTextPage, i: int) -> str:
    code = pdfium.FPDFText_GetUnicode(layer, i)
    if 0xD800 <= code < 0xDC00:  # A mathematical letter comes in two halves.
        code = 0x10000 + (code - 0xD800) * 0x400 + pdfium.FPDFText_GetUnicode(layer, i + 1) % 0x400
    elif 0xDC00 <= code < 0xE000:
        return ""
    if pdfium.FPDFText_IsHyphen(layer, i) == 1:
        return "-"
    text = chr(min(code, 0x10FFFF))
    if pdfium.FPDFText_IsGenerated(layer, i) == 1 or text == " ":
        return " "
    is_unknown = pdfium.FPDFText_HasUnicodeMapError(layer, i) == 1 or unicodedata.category(text)[0] == "C"
    return UNKNOWN if is_unknown else text


def _as_shown(page: pypdfium2.PdfPage) -> Callable[[float, float], Point]:
    """From the file's coordinates, in which the page may be turned and cropped."""
    width, height = (round(side * _SUBPIXELS) for side in page.get_size())
    converter = pypdfium2.PdfPosConv(page, (0, 0, width, height, 0))

    def shown(x: float, y: float) -> Point:
        across, down = converter.to_bitmap(x, y)
        return across / _SUBPIXELS, down / _SUBPIXELS

    return shown


def _lines(letters: Iterator[_Letter]) -> Iterator[list[_Letter]]:
    """Letters that follow each other on one baseline, with their indices and exponents."""
    line: list[_Letter] = []
    main = None
    for letter in letters:
        if main and not _continues(main, line[-1], letter):
            yield line
            line = []
            main = None
        line.append(letter)
        if main is None or letter.size > 1.1 * main.size:
            main = letter
    if line:
        yield line


def _continues(main: _Letter, last: _Letter, letter: _Letter) -> bool:
    size = max(main.size, letter.size)
    is_smaller = letter.size < 0.9 * main.size
    step = letter.along - last.along
    if letter.angle != main.angle or not -0.6 * size < step < 2 * size:
        return False
    return abs(letter.baseline - main.baseline) < (0.6 if is_smaller else 0.2) * size


def _style(letter: _Letter) -> tuple[float, float] | None:
    return None if letter.text.isspace() else (max(round(letter.size, 1), 0.1), round(letter.baseline, 1))
