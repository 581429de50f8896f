"""PowerPoint: the graph of each slide's shapes, and the pictures that were pasted on it."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pptx

from ..data.diagram import Box
from ..data.images import load_image
from ..runtime.errors import UserError
from .figure import Figure
from .limits import MAX_PRESENTATION_BYTES, MAX_XML_BYTES, check_count
from .markup import Element, remembering_last
from .shapes.placing import sketched
from .shapes.slides import read_shapes

_SMALLEST_PICTURE = 200  # pixels on the slide; smaller ones are icons and logos
_EMBED = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"


def page_numbers(path: Path) -> Sequence[int]:
    return range(1, len(_slides(path)) + 1)


def page_figures(path: Path, page: int) -> list[Figure]:
    """A slide's shapes are a diagram if a connector joins two of them."""
    slide = _slides(path)[page - 1]
    drawing, pictures = read_shapes(slide.element.find(".//{*}spTree"))
    large = [
        element
        for shape, element in pictures.items()
        if max(shape.box.width, shape.box.height) > _SMALLEST_PICTURE
    ]
    figures = [_pasted(slide, element) for element in large]
    if drawing.connectors:
        drawn = sketched(drawing)
        if drawn.diagram and drawn.diagram.edges:
            figures.insert(0, drawn)
    unread = figures.count(None) + len(slide.element.findall(".//{*}relIds"))
    if unread and not any(figures):
        raise UserError("holds SmartArt or a linked or vector picture, which are not read; export it as PDF")
    note = f"SmartArt and linked or vector pictures, which are not read: {unread}"
    return [replace(figure, notes=figure.notes + (note,) * bool(unread)) for figure in figures if figure]


def _pasted(slide: Any, picture: Element) -> Figure | None:
    """The part of the picture that the slide shows."""
    with suppress(UserError, KeyError, AttributeError, ValueError):
        image = load_image(slide.part.related_part(picture.find(".//{*}blip").get(_EMBED)).blob)
        crop = picture.find(".//{*}srcRect")
        left, top, right, bottom = (
            0 if crop is None else int(crop.get(side, 0)) / 100_000 for side in "ltrb"
        )
        shown = Box(left, top, 1 - right, 1 - bottom).clipped(1, 1).scaled(*image.size)
        return Figure(load_image(image.crop(shown)), may_be_anything=True)
    return None


@remembering_last
def _slides(path: Path) -> list[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        markup = sum(size for name, size in sizes.items() if name.lower().endswith((".xml", ".rels")))
        check_count(markup, MAX_XML_BYTES, "bytes of XML, once expanded,")
        check_count(sum(sizes.values()), MAX_PRESENTATION_BYTES, "bytes, once expanded,")
        with path.open("rb") as file:
            return list(pptx.Presentation(file).slides)
    except UserError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"not a readable .pptx; it may be damaged or have a password ({error})") from error
