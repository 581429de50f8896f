"""Wiring guessed from the boxes alone. A model that does no better has learnt nothing from the picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..data.diagram import Box, Diagram, Edge
from ..data.geometry import nearest_on_each_side

Rule = Callable[[Sequence[Box], int], list[int]]
"""From boxes in row-major order and one of them, to its targets."""


def _nearest(*sides: str) -> Rule:
    """The nearest box on the first of these sides that has one."""

    def rule(boxes: Sequence[Box], source: int) -> list[int]:
        nearest = nearest_on_each_side(boxes, source)
        return [nearest[side] for side in sides if side in nearest][:1]

    return rule


RULES: dict[str, Rule] = {
    "no wires": lambda boxes, source: [],
    "the next box": lambda boxes, source: [source + 1] if source + 1 < len(boxes) else [],
    "the nearest box to the right": _nearest("right"),
    "the nearest box, clockwise from the right": _nearest("right", "below", "left", "above"),
    "the nearest box on every side": lambda boxes, source: [*{*nearest_on_each_side(boxes, source).values()}],
}


def wired_by(rule: Rule, diagram: Diagram) -> Diagram:
    boxes = diagram.boxes
    edges = (Edge(source, target) for source in range(len(boxes)) for target in sorted(rule(boxes, source)))
    return replace(diagram, edges=tuple(edges))
