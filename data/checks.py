"""What a label must satisfy in any file format. `field` is where the value stands in the file."""

from collections.abc import Mapping, Sequence

from ..runtime.errors import UserError
from .diagram import Box
from .schema import show_box

# People and tools draw a box that touches the border slightly beyond it.
_OVERHANG = 0.02


def index_names(names: Sequence[str], field: str) -> dict[str, int]:
    """The position of each name. `field` holds `{}` for the position."""
    index: dict[str, int] = {}
    for position, name in enumerate(names):
        if index.setdefault(name, position) != position:
            raise UserError(f"{field.format(position)}: {name!r} names two components; number them")
    return index


def find_name(index: Mapping[str, int], name: str, field: str) -> int:
    if name not in index:
        raise UserError(f"{field}: {name!r} is not a component of this diagram")
    return index[name]


def check_ends(source: int, target: int, field: str) -> None:
    if source == target:
        raise UserError(f"{field}: a component cannot connect to itself")


def checked_box(corners: Sequence[float], size: tuple[int, int] | None, field: str) -> Box:
    """The box, clipped to the image where its size is known."""
    box = drawn = Box(*corners)
    if size:
        width, height = size
        box = box.clipped(width, height)
        if max(abs(a - b) for a, b in zip(box, drawn, strict=True)) > _OVERHANG * max(size):
            raise UserError(f"{field}: {show_box(drawn)} reaches outside the {width}×{height} image")
    if box.width <= 0 or box.height <= 0:
        raise UserError(f"{field}: {show_box(drawn)} covers no part of the image")
    return box
