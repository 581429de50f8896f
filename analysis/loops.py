"""The loops and forward paths of a diagram."""

import math
from collections.abc import Collection, Iterable
from itertools import islice, pairwise

import networkx

from .arithmetic import Expression, evaluate
from .system import System, Unsolvable

MAX_LOOPS = 200

Walk = tuple[int, ...]
"""Components, in the direction of the signal."""


def find_loops(graph: networkx.DiGraph) -> list[Walk]:
    """Each loop once, from its first component, and the shortest first."""
    loops = []
    for cycle in _at_most(networkx.simple_cycles(graph), "loops"):
        start = cycle.index(min(cycle))
        loops.append((*cycle[start:], *cycle[:start]))
    return sorted(loops, key=lambda loop: (len(loop), loop))


def forward_paths(graph: networkx.DiGraph, starts: Collection[int], end: int) -> list[Walk]:
    """Yen's method, unlike a plain search, never spends long in dead ends."""
    paths = (
        tuple(path)
        for start in sorted(starts)
        if networkx.has_path(graph, start, end)
        for path in networkx.shortest_simple_paths(graph, start, end)
    )
    return _at_most(paths, "forward paths")


def loop_sign(system: System, loop: Walk) -> int | None:
    """-1 for negative feedback: the product of the signs of its wires and gains, if they are clear."""
    sign = 1
    for source, target in pairwise([*loop, loop[0]]):
        signs = set(system.graph.edges[source, target]["signs"])
        gain_sign = _gain_sign(system.gains[target]) if target in system.gains else 1
        if len(signs) > 1 or gain_sign is None:
            return None
        sign *= signs.pop() * gain_sign
    return sign


def _gain_sign(gain: Expression) -> int | None:
    """Symbols count as positive. `z` is taken beyond the unit circle, where `1/(z-1)` is positive."""
    signs = set()
    for size in (0.01, 0.7, 130.0):
        values = {name: size * (1 + number / 7) for number, name in enumerate(sorted(gain.names))}
        for frequency in (1e-3, 1.0, 50.0):
            value = evaluate(gain, values | {"s": frequency, "z": 1 + frequency})
            if math.isfinite(abs(value)) and value.real:
                signs.add(1 if value.real > 0 else -1)
    return signs.pop() if len(signs) == 1 else None


def _at_most(walks: Iterable, what: str) -> list:
    found = list(islice(walks, MAX_LOOPS + 1))
    if len(found) > MAX_LOOPS:
        raise Unsolvable(f"the diagram has more than {MAX_LOOPS} {what}, which is the limit")
    return found
