"""From rows and columns to boxes, with gaps wide enough for captions and boundaries."""

import math
from dataclasses import dataclass
from itertools import pairwise

from ...data.diagram import Box, Point
from ..contract import Contract
from . import style
from .arrangement import Table
from .style import PITCH

_GAP = 3.4 * PITCH
_BOUNDARY_PADDING = 1.2 * PITCH
_TITLE_BAND = 1.5 * PITCH
_TITLE_INSET = 7


@dataclass(frozen=True)
class Placement:
    nodes: dict[str, Box]
    boundaries: dict[str, Box]
    titles: dict[str, Box]


def stretches(route: tuple[Point, ...]) -> list[Box]:
    return [Box.bounding(ends) for ends in pairwise(route)]


def place(contract: Contract, table: Table, slack: float) -> Placement:
    """Centres lie on the grid, and y runs downwards. `slack` is added to every gap."""
    (xs, widths), (ys, _) = (_tracks(contract, table, axis, slack) for axis in (0, 1))
    nodes = {}
    for node in contract.nodes:
        column, row = table[node.id]
        width, height = style.node_size(node)
        if node.type not in ("input", "output"):
            width = widths[column]
        nodes[node.id] = Box.around((xs[column], ys[row]), width, height)
    boundaries, titles = {}, {}
    for owner in contract.owners:
        width, height = style.text_size(style.title_lines(owner))
        x1, y1, x2, y2 = Box.enclosing([nodes[n.id] for n in contract.nodes if n.owner == owner]).grown(
            _BOUNDARY_PADDING
        )
        sides = (x1, y1 - _TITLE_BAND, max(x2, x1 + width + 2 * _TITLE_INSET), y2)
        # Halfway between grid lines, no wire can run along a side.
        frame = boundaries[owner] = Box(*((side // PITCH + 0.5) * PITCH for side in sides))
        left, top = frame.x1 + _TITLE_INSET, frame.y1 + 4
        titles[owner] = Box(left, top, left + width, top + height)
    return Placement(nodes, boundaries, titles)


def _tracks(contract: Contract, table: Table, axis: int, slack: float) -> tuple[list[float], list[float]]:
    """The centres and sizes of the columns (axis 0) or the rows (axis 1)."""
    count = max(cell[axis] for cell in table.values()) + 1
    sizes = [0.0] * count
    for node in contract.nodes:
        track = table[node.id][axis]
        sizes[track] = max(sizes[track], style.node_size(node)[axis])
    before, after, captions = ([0.0] * count for _ in range(3))
    for owner in contract.owners:
        tracks = [table[node.id][axis] for node in contract.nodes if node.owner == owner]
        first, last = min(tracks), max(tracks)
        before[first] = _BOUNDARY_PADDING + _TITLE_BAND * axis
        after[last] = _BOUNDARY_PADDING
        if axis == 0 and first == last:
            sizes[first] = max(sizes[first], style.text_size(style.title_lines(owner))[0])
    for edge in contract.edges:
        start, end = table[edge.source], table[edge.target]
        if edge.caption and abs(start[axis] - end[axis]) == 1 and start[1 - axis] == end[1 - axis]:
            track = min(start[axis], end[axis])
            captions[track] = max(
                captions[track], style.text_size(style.caption_lines(edge))[axis] + 1.4 * PITCH
            )
    centres = [0.0]
    for track in range(count - 1):
        frames = after[track] + before[track + 1]
        gap = max(_GAP + frames / 2, captions[track] + frames, frames + 2 * PITCH) + slack
        centres.append(centres[-1] + math.ceil((gap + (sizes[track] + sizes[track + 1]) / 2) / PITCH) * PITCH)
    return centres, sizes
