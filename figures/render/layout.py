"""A contract's whole geometry, which every output format draws alike."""

import math
from dataclasses import dataclass

from ...data.diagram import Box, Point
from ..contract import Contract, Relation
from ..records import RuleError
from .arrangement import arrange
from .captions import place_captions
from .placement import place, stretches
from .routing import Router
from .style import PITCH

# The extra grid lines to try between rows and columns, for one arrangement after another.
_SLACKS = ((0, 1, 2, 4), (1, 3, 5), (2, 5, 8), (4, 8), (6, 12))
_MARGIN = 8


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
