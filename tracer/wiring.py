"""All that the tracer finds on a picture: edges, and wires with one end in the open, which may be ports."""

from dataclasses import dataclass

import numpy as np

from ..data.diagram import Direction, Edge, Point
from .infer import Tracer
from .sheet import Sheet
from .strokes import stroke_graphs
from .terminals import Terminals, find_terminals

MIN_LOOSE_LOGIT = -7.0


@dataclass(frozen=True)
class LooseWire:
    terminal: int
    component: int
    direction: Direction
    route: tuple[Point, ...]
    logit: float
    """The tracer's verdict on it, were the terminal a component."""
    reverse_logit: float
    cost: float
    """Minus the log-probability of its moves."""
    heading: Point
    """The way in which the wire runs out into the open."""
    branch_length: float
    """In the sheet's pixels, from the terminal to the box or wire that it branches from."""
    states: np.ndarray
    """The wire network's view of its move at the terminal, its move at the component and its weakest."""


def trace_wiring(tracer: Tracer, sheet: Sheet) -> tuple[list[Edge], list[LooseWire]]:
    """The edges are traced first and alone, so that no terminal can change them."""
    strokes, joining = stroke_graphs(sheet)
    tracing = tracer.follow(sheet, joining)
    terminals = find_terminals(sheet, strokes)
    edges = tracer.likely_edges(tracing) if tracing else []
    return edges, _loose_wires(tracer, terminals, len(sheet.boxes)) if terminals else []


def _loose_wires(tracer: Tracer, terminals: Terminals, count: int) -> list[LooseWire]:
    tracing = tracer.follow(terminals.sheet, terminals.graph)
    if tracing is None:
        return []
    logits = dict(zip(map(tuple, tracing.routes.pairs.tolist()), tracing.route_logits.tolist(), strict=True))
    wires = []
    for (source, target), steps in zip(logits, tracing.routes.steps, strict=True):
        logit = logits[source, target]
        reverse_logit = logits[target, source]
        if (source < count) == (target < count) or max(logit, reverse_logit) < MIN_LOOSE_LOGIT:
            continue
        moves = steps[steps >= 0]
        costs = tracing.search.move_costs[moves]
        enters = target < count
        ends = [-1, 0] if enters else [0, -1]
        terminal = max(source, target) - count
        wires.append(
            LooseWire(
                terminal=terminal,
                component=min(source, target),
                direction="in" if enters else "out",
                route=tracing.route(steps),
                logit=logit,
                reverse_logit=reverse_logit,
                cost=float(costs.sum()),
                heading=tuple(terminals.headings[terminal].tolist()),
                branch_length=float(terminals.lengths[terminal]),
                states=tracing.move_states[moves[[*ends, costs.argmax()]]].ravel(),
            )
        )
    return wires
