"""The `scattered` and `free` styles: plain blocks, wired so that their places do not give the wiring away."""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from random import Random

from ..diagram import Box, Point
from .drawing import Drawing
from .paths import first_hit, rectangle, towards
from .plan import Block, Plan
from .simple import CELL, NAMES, cell_box, draw_plain, straight_wire
from .wires import Net, Wire

_GRID = (4, 3)
_JOINED_SHARE = 0.7

# Lengths are in ems. As in a drawing tool, blocks snap to whole ones, and wires run halfway between.
_PAGE = (20, 16)
_BLOCK_GAP = 2
_CLEARANCE = 0.7
_SHORTEST_STRETCH = 1.5
_BRANCHING_SHARE = 0.5
_ROUTE_TRIES = 12


def draw_scattered(rng: Random) -> Drawing:
    """5 to 8 blocks on a grid. Most that face each other along a row or column are joined, either way."""
    plan = Plan("network")
    cells = rng.sample(list(product(range(_GRID[0]), range(_GRID[1]))), rng.randint(5, 8))
    for (column, row), name in zip(cells, rng.sample(NAMES, len(cells)), strict=True):
        plan.add(Block(column, row, text=name))
    boxes = {block: cell_box(block) for block in plan.blocks}
    nets = []
    for first, second in combinations(plan.blocks, 2):
        between = Box.enclosing([boxes[first], boxes[second]])
        in_line = first.col == second.col or first.row == second.row
        if in_line and sum(map(between.overlaps, boxes.values())) == 2 and rng.random() < _JOINED_SHARE:
            link = plan.link(*rng.sample((first, second), 2))
            nets.append(Net([straight_wire(link, boxes)], []))
    if not nets:
        return draw_scattered(rng)  # A label with no edges would pass for one that is not wired yet.
    return draw_plain(plan, boxes, nets, (_GRID[0] * CELL, _GRID[1] * CELL), rng)


def draw_free(rng: Random) -> Drawing:
    """5 to 10 blocks anywhere. Wires bend, branch and form loops, but never cross."""
    plan = Plan("network")
    places = _place_blocks(rng.randint(5, 10), rng)
    names = rng.sample((*NAMES, "AGC", "FIR"), len(places))
    boxes = {plan.add(Block(0, 0, text=name)): box for name, box in zip(names, places, strict=True)}
    nets = {block: Net([], []) for block in plan.blocks}
    obstacles = list(places)

    def remoteness(pair: tuple[Block, Block]) -> float:
        return math.dist(boxes[pair[0]].center, boxes[pair[1]].center) * rng.uniform(1, 2.5)

    for pair in sorted(combinations(plan.blocks, 2), key=remoteness)[: len(places) * 3 // 2]:
        source, target = rng.sample(pair, 2)
        net = nets[source]
        branches = bool(net.wires) and rng.random() < _BRANCHING_SHARE
        for _ in range(_ROUTE_TRIES):
            start = _point_on_wire(rng.choice(net.wires), rng) if branches else boxes[source]
            if path := _clear_path(start, boxes[target], obstacles, rng):
                net.wires.append(Wire(plan.link(source, target), path, flows_right=False))
                net.junctions.extend(path[:1] if branches else ())
                obstacles += map(Box.bounding, pairwise(path))
                break
    return draw_plain(plan, boxes, list(nets.values()), _PAGE, rng)


def _place_blocks(count: int, rng: Random) -> list[Box]:
    boxes: list[Box] = []
    for _ in range(400):
        box = Box(0, 0, 3, 2).moved(rng.randint(1, _PAGE[0] - 4), rng.randint(1, _PAGE[1] - 3))
        if not any(map(box.grown(_BLOCK_GAP).overlaps, boxes)):
            boxes.append(box)
        if len(boxes) == count:
            break
    return boxes


def _point_on_wire(wire: Wire, rng: Random) -> Box:
    start, end = rng.choice(list(pairwise(wire.path)))
    x, y = towards(start, end, math.dist(start, end) * rng.uniform(0.3, 0.6))
    return Box.around((_snapped(x), _snapped(y)), 0, 0)


def _clear_path(start: Box, target: Box, obstacles: list[Box], rng: Random) -> list[Point] | None:
    """The first shape of wire, from `start`'s border to `target`'s, that keeps clear of all else."""
    page = Box(0, 0, *_PAGE).grown(-0.3)
    for path in _shapes(_point_in(start, rng), target, rng):
        if start.width:
            path[0] = first_hit(path[0], path[1], rectangle(start))
        path[-1] = first_hit(path[-1], path[-2], rectangle(target))
        if min(math.dist(*ends) for ends in pairwise(path)) < _SHORTEST_STRETCH:
            continue
        # A wire touches what it starts and ends on, so its two tips are left out of the test.
        inner = [towards(path[0], path[1], _CLEARANCE + 0.01), *path[1:-1]]
        inner.append(towards(path[-1], path[-2], _CLEARANCE + 0.01))
        lanes = [Box.bounding(ends).grown(_CLEARANCE) for ends in pairwise(inner)]
        on_page = Box.enclosing([page, Box.bounding(path)]) == page
        if on_page and not any(lane.overlaps(obstacle) for lane in lanes for obstacle in obstacles):
            return path
    return None


def _shapes(start: Point, target: Box, rng: Random) -> Iterator[list[Point]]:
    """Straight if it can be, and then with one bend or two."""
    x, y = start
    end_x, end_y = _point_in(target, rng)
    if target.y1 < y < target.y2:
        yield [start, (end_x, y)]
    if target.x1 < x < target.x2:
        yield [start, (x, end_y)]
    middle_x = _snapped(rng.uniform(min(x, end_x) - 3, max(x, end_x) + 3))
    middle_y = _snapped(rng.uniform(min(y, end_y) - 3, max(y, end_y) + 3))
    one_bend = [[(end_x, y)], [(x, end_y)]]
    two_bends = [[(middle_x, y), (middle_x, end_y)], [(x, middle_y), (end_x, middle_y)]]
    for bends in (*rng.sample(one_bend, 2), rng.choice(two_bends)):
        yield [start, *bends, (end_x, end_y)]


def _point_in(box: Box, rng: Random) -> Point:
    return _snapped(rng.uniform(box.x1, box.x2)), _snapped(rng.uniform(box.y1, box.y2))


def _snapped(coordinate: float) -> float:
    return math.floor(coordinate) + 0.5
