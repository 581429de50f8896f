"""The figures on the pages of a PDF. They are found in the rendered page, so scans work as well."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from ..data.contrast import on_light_paper
from ..data.diagram import Box
from ..runtime.errors import UserError
from .figure import FIGURE_SIDE, Figure
from .limits import check_page_count

# In points, on a page no larger than A4.
_A4_HEIGHT = 842
_LARGER_THAN_A_LETTER = 16
_JOINING_GAP = 16
_MARGIN = 14
_SMALLEST_FIGURE = 70


def page_numbers(path: Path) -> Sequence[int]:
    with open_pdf(path) as document:
        return range(1, len(document) + 1)


def page_figures(path: Path, number: int) -> list[Figure]:
    """The drawings on a page, counted from 1, from top to bottom. Not all of them are block diagrams."""
    with open_pdf(path) as document:
        page = document[number - 1]
        width, height = page.get_size()
        scale = FIGURE_SIDE / max(width, height)
        point = max(scale, FIGURE_SIDE / _A4_HEIGHT)
        figures = []
        for found in _drawings(_render(page, Box(0, 0, width, height)), point):
            part = found.scaled(1 / scale, 1 / scale).clipped(width, height)
            figures.append(Figure(_render(page, part), may_be_anything=True))
        return figures


@contextmanager
def open_pdf(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    try:
        # PDFium would open the path itself, but only one that is UTF-8.
        with path.open("rb") as file, pypdfium2.PdfDocument(file) as document:
            check_page_count(path, len(document))
            yield document
    except pypdfium2.PdfiumError as error:
        raise UserError(f"{path}: not a readable PDF: {error}") from error


def _render(page: pypdfium2.PdfPage, part: Box) -> Image.Image:
    width, height = page.get_size()
    scale = FIGURE_SIDE / max(part.width, part.height)
    crop = part.x1, height - part.y2, width - part.x2, part.y1
    return page.render(scale=scale, crop=crop).to_pil().convert("RGB")  # pyright: ignore[reportArgumentType]


def _drawings(page: Image.Image, point: float) -> list[Box]:
    """Groups of ink that is too large to be text. `point` is the size of a point in pixels."""
    ink = (on_light_paper(page) < 215).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    areas = np.zeros_like(ink)
    for label, (x, y, width, height, _) in enumerate(stats.tolist()):
        place = np.s_[y : y + height, x : x + width]
        if label and max(width, height) > _LARGER_THAN_A_LETTER * point:
            areas[place] |= _is_drawn(labels[place] == label, point, ink.shape)
    gap = round(_JOINING_GAP * point)
    _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(areas, np.ones((gap, gap), np.uint8)))
    margin = _MARGIN * point - gap / 2
    return [
        Box(x, y, x + width, y + height).grown(margin)
        for x, y, width, height, _ in stats[1:].tolist()
        if max(width, height) - gap > _SMALLEST_FIGURE * point and min(width, height) - gap > 8 * point
    ]


def _is_drawn(piece: np.ndarray, point: float, page: tuple[int, ...]) -> bool:
    """Whether a long piece of ink is drawn, and is not joined letters, a rule or the page's frame."""
    height, width = piece.shape
    if height > 0.8 * page[0] and width > 0.8 * page[1]:
        return bool(piece[height // 6 : -height // 6, width // 6 : -width // 6].any())
    if height > _LARGER_THAN_A_LETTER * point:
        return True
    rule = height < 3 * point and width > 0.3 * page[1]
    return not rule and bool(piece[height // 2].mean() > 0.95 or width > _SMALLEST_FIGURE * point)
