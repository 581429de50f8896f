"""Route the links on a lattice of tracks, by A*.

Three tracks run through each row and column of the plan's grid, and a few more through each gutter between
them. Two nets share a lattice point only where they cross at a right angle, and no wire enters a block's
cell, so a picture can be read in only one way.
"""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

from .plan import DOWN, LEFT, RIGHT, UP, Block, Direction, Link, Plan
from .shapes import DIRECTED

LatticePoint = tuple[int, int]
State = tuple[LatticePoint, Direction]
GUTTER = 3
PERIOD = GUTTER + 3
BEND, CROSSING, SECOND_OUTPUT = 5.0, 4.0, 9.0
_TURNS = {RIGHT: (UP, DOWN), LEFT: (UP, DOWN), UP: (LEFT, RIGHT), DOWN: (LEFT, RIGHT)}
# Travel is cheapest in the middle of a cell or gutter.
_TRACK_COST = (1.1, 1.0, 1.1, 1.25, 1.0, 1.25)


class Stub(NamedTuple):
    """The lattice point next to a block, from which a stub runs to its outline."""

    node: LatticePoint
    outward: Direction
    """Diagonal at a corner, where the stub aims at the block's centre."""
    cost: float


@dataclass(eq=False)
class Track:
    """A routed link. `nodes` go all the way from the source, so the links of a net share their beginnings."""

    link: Link
    net: Hashable
    nodes: list[LatticePoint]
    start: Stub
    end: Stub


def centre_track(cell: int) -> int:
    return cell * PERIOD + GUTTER + 1


def route(plan: Plan, dots: bool) -> list[Track]:
    """The links that found a way. Without `dots`, no junction has four arms, which read as a crossing."""
    router = _Router(plan, dots)

    def span(link: Link) -> tuple[bool, int]:
        across, down = abs(link.source.col - link.target.col), abs(link.source.row - link.target.row)
        return bool(across and down), across + down

    return [track for link in sorted(plan.links, key=span) if (track := router.connect(link))]


def _limits(block: Block) -> tuple[int, int, int, int]:
    """The tracks just outside a block: left, top, right and bottom."""
    right, bottom = centre_track(block.col + block.cols - 1), centre_track(block.row + block.rows - 1)
    return centre_track(block.col) - 2, centre_track(block.row) - 2, right + 2, bottom + 2


def _ports(block: Block, leaving: bool, lane: int) -> list[Stub]:
    left, top, right, bottom = _limits(block)
    natural = block.facing if leaving else (-block.facing[0], -block.facing[1])
    ports = []
    for side in (DOWN,) if block.shape == "antenna" else _TURNS:
        opposed = side == (-natural[0], -natural[1])
        if block.shape in DIRECTED and side != natural and (leaving or opposed or block.shape == "switch"):
            continue
        pointed = side == block.facing if block.shape != "adc" else side != block.facing
        wide = block.shape in ("rect", "mux") or (
            block.shape in DIRECTED[:3] and side == natural and not pointed
        )
        if block.shape == "mux" and side != natural:
            wide = False
        cost = 0 if side == natural else 12 if block.shape in DIRECTED else 2 if opposed else 1
        for track in range(top + 1, bottom) if side[0] else range(left + 1, right):
            offset = track % PERIOD - GUTTER - 1
            if offset == 0 or (wide and abs(offset) == 1):
                node = (
                    (right if side == RIGHT else left, track)
                    if side[0]
                    else (track, bottom if side == DOWN else top)
                )
                ports.append(Stub(node, side, cost + (0 if offset == lane else 8 if lane else 1.5)))
    if block.shape in ("circle", "ellipse"):
        for (x, dx), (y, dy) in product(((left, -1), (right, 1)), ((top, -1), (bottom, 1))):
            ports.append(Stub((x, y), (dx, dy), 11))
    return ports


class _Router:
    def __init__(self, plan: Plan, dots: bool) -> None:
        self._most_arms = 4 if dots else 3
        self._width, self._height = (cells * PERIOD + GUTTER for cells in plan.extent)
        self._arms: dict[LatticePoint, set[Direction]] = {}
        self._nets: dict[Hashable, list[Track]] = {}
        self._closed: set[LatticePoint] = set()
        """Points in blocks, and where wires cross."""
        for block in plan.blocks:
            left, top, right, bottom = _limits(block)
            self._closed.update(product(range(left + 1, right), range(top + 1, bottom)))

    def connect(self, link: Link) -> Track | None:
        net = link if link.two_way or link.lane else link.source
        siblings = self._nets.setdefault(net, [])
        starts: dict[State, tuple[float, Stub, list[LatticePoint]]] = {}
        if not siblings or link.source.shape == "rect":
            for port in _ports(link.source, True, link.lane):
                for heading, cost in self._ways_out(port):
                    starts[port.node, heading] = cost + SECOND_OUTPUT * bool(siblings), port, []
        for sibling in siblings:
            for index, node in enumerate(sibling.nodes):
                arms = self._arms[node]
                if node not in self._closed and len(arms) < self._most_arms and arms <= _TURNS.keys():
                    # A junction in the middle of a gutter keeps clear of the arrowheads at its sides.
                    cost = 0.5 * (node in (sibling.start.node, sibling.end.node)) + (len(arms) == 3)
                    for heading in _TURNS.keys() - arms:
                        starts[node, heading] = cost, sibling.start, sibling.nodes[:index]
        own = {node for sibling in siblings for node in sibling.nodes}
        found = self._search(starts, link, own)
        if found is None:
            return None
        first, nodes, end = found
        _, start, trunk = starts[first]
        self._occupy(nodes, None if nodes[0] in own else start, end)
        siblings.append(Track(link, net, trunk + nodes, start, end))
        return siblings[-1]

    def _ways_out(self, port: Stub) -> list[tuple[Direction, float]]:
        dx, dy = port.outward
        if port.node in self._closed:
            return []
        if port.node in self._arms:
            return [(port.outward, port.cost + CROSSING)] if self._crosses(port.node, port.outward) else []
        if dx and dy:
            return [((dx, 0), port.cost), ((0, dy), port.cost)]
        return [(port.outward, port.cost), *((turn, port.cost + BEND) for turn in _TURNS[port.outward])]

    def _crosses(self, node: LatticePoint, heading: Direction) -> bool:
        return heading in _TURNS and self._arms[node] == set(_TURNS[heading])

    def _search(
        self, starts: dict[State, tuple[float, Stub, list[LatticePoint]]], link: Link, own: set[LatticePoint]
    ) -> tuple[State, list[LatticePoint], Stub] | None:
        """A state is a point and the way in which the wire leaves it."""
        goals = {
            (port.node, (-heading[0], -heading[1])): (cost, port)
            for port in _ports(link.target, False, link.lane)
            for heading, cost in self._ways_out(port)
        }
        if not goals:
            return None
        left, top, right, bottom = _limits(link.target)

        def remaining(x: int, y: int) -> float:
            across, down = max(left - x, 0, x - right), max(top - y, 0, y - bottom)
            return 1.1 * (across + down) + (BEND if across and down else 0)

        # Entries are the estimate, the cost, the state, the state before it, and whether the wire ends there.
        queue = [
            (start[0] + remaining(*state[0]), start[0], state, state, False)
            for state, start in starts.items()
        ]
        heapq.heapify(queue)
        before: dict[State, State] = {}
        while queue and len(before) < 20_000:
            _, cost, state, previous, arrived = heapq.heappop(queue)
            if arrived:
                trail = [previous]
                while before[trail[-1]] != trail[-1]:
                    trail.append(before[trail[-1]])
                nodes = [node for node, _ in reversed(trail)] + [state[0]]
                if len(set(nodes)) == len(nodes):
                    return trail[-1], nodes, goals[state][1]
                continue
            if state in before:
                continue
            before[state] = previous
            (x, y), heading = state
            cost += _TRACK_COST[(y if heading[0] else x) % PERIOD]
            node = x, y = x + heading[0], y + heading[1]
            if node in self._closed or node in own or not (0 <= x < self._width and 0 <= y < self._height):
                continue
            if node not in self._arms:
                moves = ((heading, 0.0), *((turn, BEND) for turn in _TURNS[heading]))
            elif self._crosses(node, heading):
                moves = ((heading, CROSSING),)
            else:
                continue
            if goal := goals.get((node, heading)):
                heapq.heappush(queue, (cost + goal[0], cost + goal[0], (node, heading), state, True))
            estimate = cost + remaining(x, y)
            for move, extra in moves:
                if (node, move) not in before:
                    heapq.heappush(queue, (estimate + extra, cost + extra, (node, move), state, False))
        return None

    def _occupy(self, nodes: list[LatticePoint], start: Stub | None, end: Stub) -> None:
        self._closed.update(node for node in nodes[0 if start else 1 :] if node in self._arms)
        for a, b in pairwise(nodes):
            self._arms.setdefault(a, set()).add((b[0] - a[0], b[1] - a[1]))
            self._arms.setdefault(b, set()).add((a[0] - b[0], a[1] - b[1]))
        for port in filter(None, (start, end)):
            self._arms[port.node].add((-port.outward[0], -port.outward[1]))
