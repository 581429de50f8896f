"""The figures on the pages of a PDF. They are found in the rendered page, so scans work as well."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pypdfium2
from PIL import Image

from ..data.diagram import Box
from ..runtime.errors import UserError
from .figure import FIGURE_SIDE, Figure, PrintedWord
from .limits import check_page_count
from .page_layout import find_drawings
from .pdf_text import page_words

_A4_HEIGHT = 842  # points


def page_numbers(path: Path) -> Sequence[int]:
    with open_pdf(path) as document:
        return range(1, len(document) + 1)


def page_figures(path: Path, number: int) -> list[Figure]:
    """The drawings on a page, counted from 1, from top to bottom. Not all of them are block diagrams."""
    with open_pdf(path) as document:
        page = document[number - 1]
        whole = Box(0, 0, *page.get_size())
        words = page_words(page)
        sheet = _cut_out(page, whole, words)
        scale = sheet.image.width / whole.width
        # A poster or a wide slide is laid out like A4, only larger.
        point = max(scale, FIGURE_SIDE / _A4_HEIGHT)
        parts = [box.scaled(1 / scale, 1 / scale) for box in find_drawings(sheet, point)]
        return [_cut_out(page, part.clipped(whole.width, whole.height), words) for part in parts]


@contextmanager
def open_pdf(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    try:
        # PDFium would open the path itself, but only one that is UTF-8.
        with path.open("rb") as file, pypdfium2.PdfDocument(file) as document:
            check_page_count(path, len(document))
            yield document
    except pypdfium2.PdfiumError as error:
        raise UserError(f"{path}: not a readable PDF: {error}") from error


def _cut_out(page: pypdfium2.PdfPage, part: Box, words: list[PrintedWord]) -> Figure:
    """`part` and `words` are in points from the page's upper left corner."""
    width, height = page.get_size()
    scale = FIGURE_SIDE / max(part.width, part.height)
    crop = part.x1, height - part.y2, width - part.x2, part.y1
    image: Image.Image = page.render(scale=scale, crop=crop).to_pil().convert("RGB")  # pyright: ignore[reportArgumentType]
    inside = tuple(
        word._replace(box=word.box.moved(-part.x1, -part.y1).scaled(scale, scale))
        for word in words
        if word.box.overlaps(part)
    )
    return Figure(image, words=inside, may_be_anything=True)
