"""Image files: one picture, or the pages of a TIFF or HEIC."""

from collections.abc import Sequence
from pathlib import Path

from ..data.images import image_frames, load_image
from .figure import Figure


def page_numbers(path: Path) -> Sequence[int | None]:
    return [None, *range(2, len(image_frames(path)) + 1)]


def page_figures(path: Path, page: int | None) -> list[Figure]:
    if page:
        return [Figure(load_image(path, image_frames(path)[page - 1]))]
    return [Figure(load_image(path), is_the_file=True)]
