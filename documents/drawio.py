"""draw.io files, and the copy of one that a PNG or SVG export may carry."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from ..runtime.errors import UserError
from .figure import Figure
from .limits import MAX_PAGES, MAX_XML_BYTES, check_count
from .markup import RAW_DEFLATE, Element, inflate, local_name, parse_xml, read_xml, remembering_last
from .shapes.mxgraph import read_cells
from .shapes.placing import fitted, sketched


def page_numbers(path: Path) -> Sequence[int]:
    return range(1, len(_file_pages(path)) + 1)


def page_figures(path: Path, page: int) -> list[Figure]:
    figure = sketched(read_cells(_file_pages(path)[page - 1]))
    return [figure] if figure.diagram and figure.diagram.components else []


def embedded_page_numbers(embedded: str | None) -> Sequence[int | None]:
    """A copy of several pages does not say which of them the picture shows, so it counts as a document."""
    pages = _embedded_pages(embedded)
    return range(1, len(pages) + 1) if len(pages) > 1 else [None]


def embedded_figure(embedded: str | None, page: int | None, picture: Callable[[], Figure]) -> Figure:
    pages = _embedded_pages(embedded)
    if page:
        return sketched(read_cells(pages[page - 1]))
    figure = picture()
    if pages:
        return fitted(read_cells(pages[0]), figure)
    if embedded and "mxfile" in embedded:
        return replace(figure, notes=(*figure.notes, "its draw.io copy is damaged, so the pixels are read"))
    return figure


@remembering_last
def _file_pages(path: Path) -> list[Element]:
    return _pages(read_xml(path))


def _embedded_pages(embedded: str | None) -> list[Element]:
    """None if there is no readable copy, as the picture is still there to be read."""
    text = embedded or ""
    for _ in range(2):  # Some versions quote it twice.
        text = text if text.lstrip().startswith("<") else unquote(text)
    try:
        return _pages(parse_xml(text.encode()))
    except UserError as error:
        if "over the limit" in str(error):
            raise
        return []


def _pages(root: Element) -> list[Element]:
    """Each page's `mxGraphModel`."""
    if local_name(root) == "mxGraphModel":
        return [root]
    if local_name(root) != "mxfile":
        raise UserError(f"not a draw.io drawing: it starts with <{local_name(root)}>")
    pages = root.findall("diagram")
    check_count(len(pages), MAX_PAGES, "pages")
    room = MAX_XML_BYTES
    models = []
    for page in pages:
        if len(page) or not (page.text or "").strip():
            models.append(page[0] if len(page) else page)
            continue
        try:
            packed = base64.b64decode(page.text)
        except ValueError as error:
            raise UserError(f"its compressed data is damaged ({error})") from error
        quoted = inflate(packed, RAW_DEFLATE, room)
        room -= len(quoted)
        models.append(parse_xml(quoted if quoted.startswith(b"<") else unquote_to_bytes(quoted)))
    return models
