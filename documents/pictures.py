"""Image files: one picture, the pages of a TIFF or HEIC, or a PNG that carries its draw.io file."""

from collections.abc import Sequence
from pathlib import Path

from ..data.images import image_frames, image_texts, load_image
from .figure import Figure


def page_numbers(path: Path) -> Sequence[int | None]:
    embedded = _drawio_copy(path)
    if embedded:
        from .drawio import embedded_page_numbers  # Late, as most pictures have none.

        return embedded_page_numbers(embedded)
    return [None, *range(2, len(image_frames(path)) + 1)]


def page_figures(path: Path, page: int | None) -> list[Figure]:
    def picture() -> Figure:
        return Figure(load_image(path, image_frames(path)[page - 1] if page else None), is_the_file=not page)

    embedded = _drawio_copy(path)
    if embedded:
        from .drawio import embedded_figure

        return [embedded_figure(embedded, page, picture)]
    return [picture()]


def _drawio_copy(path: Path) -> str | None:
    texts = image_texts(path)
    return texts.get("mxfile") or texts.get("mxGraphModel")
