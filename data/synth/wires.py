"""Turn routed tracks into wires, and draw them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from ..diagram import Point
from .canvas import Canvas, Space
from .layout import Lattice, corners
from .look import INKS, Look
from .paths import (
    Polyline,
    beside,
    curve,
    dashes,
    first_hit,
    length,
    rounded_corner,
    shortened,
    towards,
)
from .plan import RIGHT, Block, Link
from .router import LatticePoint, Stub, Track
from .shapes import DIRECTED, outline

HOP_RADIUS = 0.33
BUS_WIDTH = 0.55


@dataclass
class Wire:
    link: Link
    path: list[Point]
    flows_right: bool
    """Whether a reader would take it to run this way if it had no arrowhead."""


@dataclass
class Net:
    wires: list[Wire]
    junctions: list[Point]


def build_nets(tracks: list[Track], layout: Lattice, look: Look, rng: Random) -> list[Net]:
    members: dict[Hashable, list[Track]] = defaultdict(list)
    for track in tracks:
        members[track.net].append(track)
    visits = Counter(node for group in members.values() for node in {n for t in group for n in t.nodes})
    crossings = {node for node, count in visits.items() if count > 1}
    nets, free_to_move = [], []
    for group in members.values():
        forks = _forks(group)
        wires = [_wire(track, forks, crossings if look.hops else set(), layout, look) for track in group]
        nets.append(Net(wires, [layout.point(node) for node in sorted(forks)]))
        if (
            len(group) == 1
            and corners(group[0])
            and not (look.hops and crossings.intersection(group[0].nodes))
        ):
            free_to_move.append(wires[0])
    if look.freehand:
        _draw_freehand(
            [wire for wire in free_to_move if rng.random() < look.freehand], nets, layout, look, rng
        )
    return nets


def _forks(group: list[Track]) -> set[LatticePoint]:
    onward: dict[LatticePoint, set[LatticePoint | None]] = defaultdict(set)
    for track in group:
        for node, following in zip(track.nodes, [*track.nodes[1:], None], strict=True):
            onward[node].add(following)
    return {node for node, ways in onward.items() if len(ways) > 1}


def _wire(
    track: Track, forks: set[LatticePoint], hops: set[LatticePoint], layout: Lattice, look: Look
) -> Wire:
    def contact(block: Block, port: Stub) -> Point:
        (x, y), (dx, dy), box = layout.point(port.node), port.outward, layout.boxes[block]
        # An unused track may lie on the block's very edge, so the ray starts from farther out.
        start, aim = ((x, y), box.center) if dx and dy else ((x + dx, y + dy), (x, y))
        return first_hit(start, aim, outline(block, box, look))

    link, turns = track.link, set(corners(track))
    stops = [node for node in track.nodes if node in turns or node in forks or node in hops]
    points = [contact(link.source, track.start), *map(layout.point, stops), contact(link.target, track.end)]
    path = points[:1]
    for node, before, (x, y), after in zip(stops, points, points[1:], points[2:], strict=False):
        if node in hops and abs(before[1] - y) < 1e-6:
            reach = math.copysign(HOP_RADIUS, after[0] - before[0])
            angles = (math.pi * step / 6 for step in range(7))
            path += [(x - reach * math.cos(angle), y - HOP_RADIUS * math.sin(angle)) for angle in angles]
        elif node in turns and node not in forks and look.bend:
            path += rounded_corner(before, (x, y), after, min(look.bend, 0.6) if forks or hops else look.bend)
        elif node not in hops:
            path.append((x, y))
    ordinary = track.start.outward == RIGHT and track.end.outward == (-1, 0)
    shown_by_shapes = link.source.shape in DIRECTED[:3] and link.target.shape in DIRECTED[:3]
    return Wire(link, [*path, points[-1]], shown_by_shapes or (ordinary and points[0][0] < points[-1][0]))


def _draw_freehand(wires: list[Wire], nets: list[Net], layout: Lattice, look: Look, rng: Random) -> None:
    """Replace wires by diagonals and arcs, where these keep clear of everything else."""
    space, bow = Space(layout.extent.grown(30)), rng.choice((0, 0, 0.15, 0.3))
    owners: dict[int, int] = {}
    for wire in (wire for net in nets for wire in net.wires):
        space.take_path(wire.path, 1.1, owners.setdefault(id(wire), len(owners) + 1))
    for block, box in layout.boxes.items():
        space.take_box(box.grown(0.4), owners.setdefault(id(block), len(owners) + 1))
    for wire in wires:
        source, target = wire.link.source, wire.link.target
        if not {source.shape, target.shape} <= {"rect", "circle", "ellipse", "terminal"}:
            continue
        a, b = layout.boxes[source].center, layout.boxes[target].center
        span = math.dist(a, b)
        control = beside(towards(a, b, span / 2), b, min(bow * span, 8) * rng.choice((-1, 1)))
        start = first_hit(control, a, outline(source, layout.boxes[source], look))
        end = first_hit(control, b, outline(target, layout.boxes[target], look))
        path = curve(start, control, end, 16) if bow else [start, end]
        allowed = {0, owners[id(wire)], owners[id(source)], owners[id(target)]}
        inside = any(
            box.x1 < control[0] < box.x2 and box.y1 < control[1] < box.y2
            for box in (layout.boxes[source].grown(1), layout.boxes[target].grown(1))
        )
        if not inside and all(space.owner(piece[0]) in allowed for piece in dashes(path, 0.1, 0.1)):
            wire.path, wire.flows_right = path, False
            space.take_path(path, 1.1, owners[id(wire)])


def draw_net(canvas: Canvas, net: Net, look: Look, rng: Random) -> None:
    colour = rng.choice(INKS) if rng.random() < look.coloured else look.ink
    ends = [block for wire in net.wires for block in (wire.link.source, wire.link.target)]
    roomy = all(length(wire.path) > 2.2 for wire in net.wires)
    if (
        roomy
        and rng.random() < look.buses
        and not any(block.shape in ("antenna", "switch") for block in ends)
    ):
        _draw_bus(canvas, net, colour, look)
        return
    dash = rng.choice(((0.45, 0.25), (0.15, 0.18))) if rng.random() < look.dashed else None
    for wire in net.wires:
        link, path = wire.link, wire.path
        heads = [path, path[::-1]] if link.two_way else [path]
        if (
            not link.two_way
            and (wire.flows_right or link.target.is_terminal)
            and rng.random() < look.headless
        ):
            heads = []
        elif not link.two_way and math.dist(*path[-2:]) > 2.2 and rng.random() < look.mid_heads:
            heads = [shortened(path, (math.dist(*path[-2:]) - look.head_length) / 2)]
        if look.rings and link.target.is_terminal:
            heads = []
        # A thick line would blunt the arrow's tip.
        line = shortened(path, 1.5 * look.wire_width) if heads and heads[0] is path else path
        canvas.line(line, colour, look.wire_width, dash)
        for head in heads:
            _draw_head(canvas, head, colour, look)
        for block, point in ((link.source, path[0]), (link.target, path[-1])):
            if look.rings and block.is_terminal:
                canvas.disc(point, 0.22, "white", colour, look.wire_width)
    if look.dot:
        for junction in net.junctions:
            canvas.disc(junction, look.dot, colour)


def _arrowhead(path: Polyline, head_length: float, head_width: float) -> list[Point]:
    tip = path[-1]
    base = towards(tip, shortened(path, head_length)[-1], head_length)
    return [beside(base, tip, head_width / 2), tip, beside(base, tip, -head_width / 2)]


def _draw_head(canvas: Canvas, path: Polyline, colour: str, look: Look) -> None:
    head = _arrowhead(path, look.head_length, look.head_width)
    match look.head:
        case "open":
            canvas.line(head, colour, look.wire_width)
        case "hollow":
            canvas.polygon(head, "white", colour, min(look.wire_width, 0.09))
        case "swept":
            canvas.polygon([*head, shortened(path, 0.7 * look.head_length)[-1]], colour)
        case _:
            canvas.polygon(head, colour)


def _draw_bus(canvas: Canvas, net: Net, colour: str, look: Look) -> None:
    """A broad arrow: a pair of lines, or solid where the author's arrowheads are swept."""
    solid, edge = look.head == "swept", min(look.wire_width, 0.1)
    shafts, heads = [], []
    for wire in net.wires:
        shaft = wire.path
        for _ in range(1 + wire.link.two_way):
            heads.append(_arrowhead(shaft, 0.85, 1.2))
            shaft = shortened(shaft, 0.85 - edge)[::-1]
        shafts.append(shaft)
    for shaft in shafts:
        canvas.line(shaft, colour, 0.7 * BUS_WIDTH if solid else BUS_WIDTH)
    for head in heads:
        canvas.polygon(head, colour if solid else "white", colour, edge)
    if not solid:
        for shaft in shafts:
            canvas.line(shaft, "white", BUS_WIDTH - 2 * edge)


def longest_stretch(path: Polyline) -> tuple[Point, Point]:
    return max(pairwise(path), key=lambda ends: math.dist(*ends))
