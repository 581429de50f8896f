"""A contract's whole geometry, which every output format draws alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ...data.diagram import Box, Point
from ..contract import Contract, Relation
from ..records import RuleError
from .arrangement import arrange
from .placement import Placement, place, stretches
from .routing import Router
from .style import PITCH, caption_lines, text_size

# The extra grid lines to try between rows and columns, for one arrangement after another.
_SLACKS = ((0, 1, 2, 4), (1, 3, 5), (2, 5, 8), (4, 8), (6, 12))
_MARGIN = 8
_GAP = 5.0
_OTHER_WIRES_GAP = 2 * _GAP - 0.5
_OWN_DETOURS = 3


@dataclass(frozen=True)
class Layout:
    nodes: dict[str, Box]
    boundaries: dict[str, Box]
    titles: dict[str, Box]
    routes: dict[Relation, tuple[Point, ...]]
    captions: dict[Relation, Box]

    @property
    def extent(self) -> Box:
        wires = [box for route in self.routes.values() for box in stretches(route)]
        boxes = [*self.nodes.values(), *self.boundaries.values(), *self.captions.values(), *wires]
        return Box.enclosing(boxes).grown(_MARGIN)


def lay_out(contract: Contract, columns: int | None = None) -> Layout:
    """By default as many columns as print legibly across a page: four, or more for a large figure."""
    columns = columns or max(4, round(math.sqrt(len(contract.nodes))))
    for attempt, slacks in enumerate(_SLACKS):
        if (table := arrange(contract, columns, attempt)) is None:
            continue
        for slack in slacks:
            placement = place(contract, table, slack * PITCH)
            router = Router(contract, placement)
            if (
                router.route_all(contract.edges)
                and (captions := place_captions(placement, router)) is not None
            ):
                routes = {edge: router.routes[edge].points for edge in contract.edges}
                return Layout(placement.nodes, placement.boundaries, placement.titles, routes, captions)
    advice = "use fewer boundaries or captions, or divide the nodes that have the most edges"
    raise RuleError("The figure is too dense to draw clearly", [advice])


def place_captions(placement: Placement, router: Router) -> dict[Relation, Box] | None:
    """Guards choose first. Wires in a caption's way are routed again, unless theirs is already placed."""
    solid = [box.grown(3) for box in (*placement.nodes.values(), *placement.titles.values())]
    for x1, y1, x2, y2 in placement.boundaries.values():
        solid += [side.grown(1) for side in stretches(((x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1)))]
    captions = {}
    for edge in sorted((edge for edge in router.routes if edge.caption), key=lambda edge: edge.guard is None):
        spot = _best_spot(edge, router, solid)
        for _ in range(_OWN_DETOURS):
            if spot is None and router.detour(edge):
                spot = _best_spot(edge, router, solid)
        if spot is None:
            return None
        router.block(spot.grown(_OTHER_WIRES_GAP))
        if not all(map(router.route, _in_the_way(spot, _wires(router, but=edge)))):
            return None
        captions[edge] = spot
        solid += [
            spot.grown(PITCH),
            *(box.grown(_OTHER_WIRES_GAP) for box in stretches(router.routes[edge].points)),
        ]
    # A wire's last few points, between the grid and its node, cannot be blocked.
    clear = not any(_in_the_way(spot, _wires(router, but=edge)) for edge, spot in captions.items())
    return captions if clear else None


def _wires(router: Router, but: Relation) -> list[tuple[Relation, Box]]:
    others = ((edge, route) for edge, route in router.routes.items() if edge is not but)
    return [(edge, box.grown(_OTHER_WIRES_GAP)) for edge, route in others for box in stretches(route.points)]


def _in_the_way(spot: Box, wires: list[tuple[Relation, Box]]) -> list[Relation]:
    return list(dict.fromkeys(edge for edge, box in wires if spot.overlaps(box)))


def _best_spot(edge: Relation, router: Router, solid: list[Box]) -> Box | None:
    route, wires = router.routes[edge].points, _wires(router, but=edge)
    obstacles = solid + [box.grown(_GAP - 1) for box in stretches(route)]
    best, fewest = None, len(wires) + 1
    for spot in _spots(route, *text_size(caption_lines(edge))):
        if not any(spot.overlaps(box) for box in obstacles):
            if (count := len(_in_the_way(spot, wires))) == 0:
                return spot
            if count < fewest:
                best, fewest = spot, count
    return best


def _spots(route: tuple[Point, ...], width: float, height: float) -> Iterator[Box]:
    """Beside the wire: centred on a short stretch, near the start of a long one, then further along."""
    for (x1, y1), (x2, y2) in pairwise(route):
        upright = x1 == x2
        length, size = (abs(y2 - y1), height) if upright else (abs(x2 - x1), width)
        preferred = min(length / 2, size / 2 + 1.5 * PITCH)
        for along in sorted(
            range(int(size / 3), int(length - size / 3), 2), key=lambda d: abs(d - preferred)
        ):
            x, y = x1 + (x2 - x1) * along / length, y1 + (y2 - y1) * along / length
            if upright:
                corners = [(x + _GAP, y - height / 2), (x - _GAP - width, y - height / 2)]
            else:
                corners = [(x - width / 2, y - _GAP - height), (x - width / 2, y + _GAP)]
            yield from (Box(left, top, left + width, top + height) for left, top in corners)
