"""Give the routed lattice its coordinates. Tracks and cells that nothing uses take no room."""

from dataclasses import dataclass

from ..diagram import Box, Point
from .look import Look
from .plan import Block, Plan
from .router import GUTTER, PERIOD, LatticePoint, Track, centre_track
from .shapes import label_of, natural_size

CAPTION_SIZE = 0.9
CAPTION_ROOM = 1.3


@dataclass(frozen=True)
class Axis:
    tracks: list[float]
    cells: list[tuple[float, float]]
    """Where each row or column starts and ends, captions included."""


@dataclass(frozen=True)
class Lattice:
    x: Axis
    y: Axis
    boxes: dict[Block, Box]

    def point(self, node: LatticePoint) -> Point:
        return self.x.tracks[node[0]], self.y.tracks[node[1]]

    @property
    def extent(self) -> Box:
        return Box(0, 0, self.x.tracks[-1], self.y.tracks[-1])


def corners(track: Track) -> list[LatticePoint]:
    """The points at which a track turns."""
    (first, leave, _), (last, arrive, _) = track.start, track.end
    nodes = [
        (first[0] - leave[0], first[1] - leave[1]),
        *track.nodes,
        (last[0] - arrive[0], last[1] - arrive[1]),
    ]
    triples = zip(nodes, nodes[1:], nodes[2:], strict=False)
    return [b for a, b, c in triples if (a[0] + c[0], a[1] + c[1]) != (2 * b[0], 2 * b[1])]


def lay_out(plan: Plan, tracks: list[Track], look: Look) -> Lattice:
    sizes = {block: natural_size(block, look) for block in plan.blocks}
    if look.uniform:
        plain = [block for block in plan.blocks if block.shape == "rect" and not block.icon]
        tallest = {block.row: sizes[block][1] for block in sorted(plain, key=lambda block: sizes[block][1])}
        sizes |= {block: (sizes[block][0], tallest[block.row]) for block in plain}
    turns = {node for track in tracks for node in corners(track)}
    x, y = (_axis(plan, sizes, {node[axis] for node in turns}, look, axis) for axis in (0, 1))
    boxes = {}
    for block, size in sizes.items():
        ends = (block.cells[0], block.cells[-1])
        first, last = (
            Box.around((x.tracks[centre_track(c)], y.tracks[centre_track(r)]), *size) for c, r in ends
        )
        boxes[block] = Box.bounding([(first.x1, first.y1), (last.x2, last.y2)])
    return Lattice(x, y, boxes)


def _axis(plan: Plan, sizes: dict[Block, tuple[float, float]], used: set[int], look: Look, axis: int) -> Axis:
    count = plan.extent[axis]
    pitch = 1.5 if look.buses else 1.0
    lead = max(look.head_length + (1.1 if look.buses else 0.6), 0.5 * look.gap)
    members: list[list[Block]] = [[] for _ in range(count)]
    for block in plan.blocks:
        for cell in {cell[axis] for cell in block.cells}:
            members[cell].append(block)
    gaps = [look.gap * (0.8 if axis else 1)] * (count + 1)
    for link in plan.links:
        if link.label and not axis:
            gutter = max(link.source.col, link.target.col)
            gaps[gutter] = max(gaps[gutter], label_of(link.label, look).width + 1)

    tracks, cells, position, after_cell = [], [], 0.0, False
    for cell in range(count + 1):
        blocks = members[cell] if cell < count else []
        occupied = bool(blocks) or any(centre_track(cell) + offset in used for offset in (-1, 0, 1))
        busy = [cell * PERIOD + index in used for index in range(GUTTER)]
        step = lead if after_cell else pitch
        for is_busy in busy:
            if is_busy:
                position, step = position + step, pitch
            tracks.append(position)
        if occupied:
            position += lead if any(busy) or not after_cell else gaps[cell] if blocks else lead
        after_cell = occupied or (after_cell and not any(busy))
        if cell == count:
            break
        size = max((sizes[block][axis] for block in blocks), default=0.0)
        narrowest = min(
            (sizes[b][axis] for b in blocks if b.shape != "circle" and not b.is_terminal), default=0
        )
        offset = max(0.75 * pitch, 0.27 * narrowest) * occupied
        size = max(size, 2 * offset)
        captions = [label_of(block.caption, look, CAPTION_SIZE).width for block in blocks if block.caption]
        if not axis:
            size = max(size, max(captions, default=0) - lead)
        room = CAPTION_ROOM if captions and axis else 0.0
        centre = position + size / 2 + room * look.captions_above
        tracks += [centre - offset, centre, centre + offset]
        cells.append((position, position := position + size + room))
    return Axis(tracks, cells)
