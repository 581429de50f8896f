"""A place for each caption, where it touches nothing and can belong to only one arrow."""

from collections.abc import Iterator
from itertools import pairwise

from ...data.diagram import Box, Point
from ..contract import Relation
from .placement import Placement, stretches
from .routing import Router
from .style import PITCH, caption_lines, text_size

_GAP = 5.0
_OTHER_WIRES_GAP = 2 * _GAP - 0.5
_OWN_DETOURS = 3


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
