"""What a page of any file gives."""

from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from ..data.diagram import Box, Diagram

FIGURE_SIDE = 1400
"""The longer side of a picture that we render from a vector drawing, in pixels."""

UNKNOWN = "\ufffd"
"""Stands for a letter that its font does not identify."""


class PrintedWord(NamedTuple):
    """Text as the file holds it, in one size, with the space that follows it."""

    text: str
    box: Box
    line: int
    """Words with the same number were set one after the other."""
    size: float = 1
    baseline: float = 0
    """Larger is lower. It has the unit of `size`, and both count only within a line."""


@dataclass(frozen=True, slots=True)
class Figure:
    """A picture, and what its file knows beyond the pixels. All coordinates are pixels of `image`."""

    image: Image.Image
    diagram: Diagram | None = None
    """The graph, where the file holds it."""
    words: tuple[PrintedWord, ...] = ()
    notes: tuple[str, ...] = ()
    """What the file draws and a graph cannot hold."""
    is_the_file: bool = False
    """The file itself opens as this picture, so no copy of it is needed."""
    may_be_anything: bool = False
    """It was found on a page, and may as well be a plot or a table."""
