"""Right-angled routes that never share a stretch or an end, so each arrow has one reading.

Graphviz's own right-angled mode leaves no room for captions and ignores ownership boundaries.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...data.diagram import Box, Point
from ..contract import Contract, Node, Relation
from .placement import Placement
from .style import CORNER_RADIUS, CYLINDER_RIM, HEXAGON_TIP, PITCH

Cell = tuple[int, int]
Heading = tuple[int, int]
Lane = tuple[Cell, bool]
"""A grid point, and whether a wire passes it upright."""
Trail = tuple[tuple[Cell, Heading], ...]
_STEPS: tuple[Heading, ...] = ((0, 1), (1, 0), (-1, 0), (0, -1))
_ONWARD = {(x, y): [step for step in _STEPS if step != (-x, -y)] for x, y in _STEPS}
_CLEARANCE = 1.05 * PITCH

# Costs, in steps of wire.
_BEND = 5
_CROSSING = 16
_OFF_CENTRE = 1.3
_BESIDE_WIRE = 1.5
_BESIDE_FRAME = 1.0
_BESIDE_NODE = 0.6
_BESIDE_END = 4
_TRESPASS = 3
_DETOUR = 8


class Attachment(NamedTuple):
    point: Point
    cell: Cell
    """The first grid point clear of the node."""
    outward: Heading
    cost: float


class Route(NamedTuple):
    points: tuple[Point, ...]
    lanes: frozenset[Lane]


def cells_in(box: Box) -> set[Cell]:
    return {(x, y) for x in _lines(box.x1, box.x2) for y in _lines(box.y1, box.y2)}


def _lines(low: float, high: float) -> range:
    return range(math.ceil(low / PITCH), math.floor(high / PITCH) + 1)


def _ports(node: Node, box: Box) -> Iterator[Attachment]:
    """Points where a grid line meets a flat part of the outline, or the middle of a side."""
    pill = node.type in ("input", "output")
    end = box.height / 2 if pill else HEXAGON_TIP + 3 if node.type == "decision" else 2 * CORNER_RADIUS
    rim = {"operation": CORNER_RADIUS + 1, "state": 2 * CYLINDER_RIM}.get(node.type, box.height / 2 - 1)
    clear = box.grown(_CLEARANCE)
    columns, rows = _lines(clear.x1, clear.x2), _lines(clear.y1, clear.y2)
    middle_x, middle_y = box.center
    for column in _lines(min(box.x1 + end, middle_x - 1), max(box.x2 - end, middle_x + 1)):
        x = column * PITCH
        offset = abs(x - middle_x)
        sag = CYLINDER_RIM * (1 - math.sqrt(1 - (2 * offset / box.width) ** 2)) if node.type == "state" else 0
        yield Attachment((x, box.y1 + sag), (column, rows[0] - 1), (0, -1), _OFF_CENTRE * offset / PITCH)
        yield Attachment((x, box.y2 - sag), (column, rows[-1] + 1), (0, 1), _OFF_CENTRE * offset / PITCH)
    for row in _lines(box.y1 + rim, box.y2 - rim):
        y = row * PITCH
        yield Attachment((box.x1, y), (columns[0] - 1, row), (-1, 0), _OFF_CENTRE * abs(y - middle_y) / PITCH)
        yield Attachment((box.x2, y), (columns[-1] + 1, row), (1, 0), _OFF_CENTRE * abs(y - middle_y) / PITCH)


class Router:
    def __init__(self, contract: Contract, placement: Placement) -> None:
        self.routes: dict[Relation, Route] = {}
        self._nodes, self._boxes = contract.by_id, placement.nodes
        self._ports = {name: list(_ports(self._nodes[name], box)) for name, box in self._boxes.items()}
        self._owners = {cell: name for name, box in placement.boundaries.items() for cell in cells_in(box)}
        extent = Box.enclosing([*self._boxes.values(), *placement.boundaries.values()])
        self._tolls = dict.fromkeys(cells_in(extent.grown(8 * PITCH)), 1.0)
        """The cost of each grid point that is free."""
        for box in placement.boundaries.values():
            self._charge(cells_in(box.grown(PITCH)) - cells_in(box.grown(-PITCH)), _BESIDE_FRAME)
        for box in self._boxes.values():
            self._charge(cells_in(box.grown(_CLEARANCE + PITCH)), _BESIDE_NODE)
            self.block(box.grown(_CLEARANCE))
        for box in placement.titles.values():
            self.block(box.grown(3))

    def block(self, box: Box) -> None:
        for cell in cells_in(box):
            self._tolls.pop(cell, None)

    def route_all(self, edges: tuple[Relation, ...]) -> bool:
        """Short edges first, then each again with the rest in place. False if the figure is too tight."""
        order = sorted(edges, key=lambda e: math.dist(*(self._boxes[end].center for end in e.ends)))
        return all(map(self.route, order * 2))

    def detour(self, edge: Relation) -> bool:
        """Route an edge again, away from where it runs now."""
        self._charge({cell for cell, _ in self.routes[edge].lanes}, _DETOUR)
        return self.route(edge)

    def route(self, edge: Relation) -> bool:
        route = self._search(edge, [route for other, route in self.routes.items() if other is not edge])
        if route:
            self.routes[edge] = route
        return route is not None

    def _charge(self, cells: set[Cell], toll: float) -> None:
        for cell in cells & self._tolls.keys():
            self._tolls[cell] += toll

    def _open_ports(self, node: str, others: list[Route], used: set[Cell]) -> list[Attachment]:
        ends = [point for route in others for point in (route.points[0], route.points[-1])]
        return [
            port._replace(
                cost=port.cost + _BESIDE_END * sum(math.dist(end, port.point) < 1.5 * PITCH for end in ends)
            )
            for port in self._ports[node]
            if port.cell in self._tolls and port.cell not in used
        ]

    def _search(self, edge: Relation, others: list[Route]) -> Route | None:
        """A* over (grid point, heading). Another wire can only be crossed, at a right angle."""
        taken = set[Lane]().union(*(route.lanes for route in others))
        used, extra = {cell for cell, _ in taken}, _near_wires(taken)
        home = {None, self._nodes[edge.source].owner, self._nodes[edge.target].owner}
        goals = {port.cell: port for port in self._open_ports(edge.target, others, used)}
        x1, y1, x2, y2 = (side / PITCH for side in self._boxes[edge.target].grown(_CLEARANCE + PITCH))
        # An estimate of the whole cost, the cost so far, the path, and the points on the two outlines.
        queue: list[tuple[float, float, Trail, Point, Point | tuple[()]]] = sorted(
            (port.cost, port.cost + self._tolls[port.cell], ((port.cell, port.outward),), port.point, ())
            for port in self._open_ports(edge.source, others, used)
        )
        settled: set[tuple[Cell, Heading]] = set()
        while queue and goals:
            _, cost, path, start, finish = heapq.heappop(queue)
            if finish:
                return _finished(start, path, finish)
            if path[-1] in settled:
                continue
            settled.add(path[-1])
            cell, heading = path[-1]
            if goal := goals.get(cell):
                inward = (-goal.outward[0], -goal.outward[1])
                total = cost + goal.cost + _BEND * (inward != heading)
                heapq.heappush(queue, (total, total, (*path, (cell, inward)), start, goal.point))
            for step in (heading,) if cell in used else _ONWARD[heading]:
                x, y = following = cell[0] + step[0], cell[1] + step[1]
                lane = (following, step[0] == 0)
                if following in self._tolls and lane not in taken and (following, step) not in settled:
                    total = cost + self._tolls[following] + extra.get(lane, 0) + _BEND * (step != heading)
                    total += _TRESPASS * (self._owners.get(following) not in home)
                    across, down = max(x1 - x, 0, x - x2), max(y1 - y, 0, y - y2)
                    remaining = across + down + _BEND * bool(across if step[0] == 0 else down)
                    heapq.heappush(queue, (total + remaining, total, (*path, (following, step)), start, ()))
        return None


def _near_wires(taken: set[Lane]) -> dict[Lane, float]:
    """The added cost of crossing a wire, or of running next to one."""
    extra: dict[Lane, float] = defaultdict(float)
    for (x, y), upright in taken:
        extra[(x, y), not upright] += _CROSSING
        for side in (-1, 1):
            extra[(x + side, y) if upright else (x, y + side), upright] += _BESIDE_WIRE
    return extra


def _finished(start: Point, path: Trail, finish: Point) -> Route:
    turns = [(cell, after) for (cell, before), (_, after) in pairwise(path) if before != after]
    corners = [(x * PITCH, y * PITCH) for (x, y), _ in turns]
    return Route((start, *corners, finish), frozenset((cell, step[0] == 0) for cell, step in (*path, *turns)))
