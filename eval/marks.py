"""The boxes and arrows that the report draws on a diagram, with words for each."""

import math
from typing import NamedTuple

from ..data.diagram import Box, Diagram, Edge
from ..data.order import has_placeholder_names
from ..export.wires import straight_line
from .score import ImageScore


class BoxMark(NamedTuple):
    kind: str
    text: str
    box: Box


class EdgeMark(NamedTuple):
    kind: str
    text: str
    path: str
    """In SVG's path syntax."""


def box_marks(score: ImageScore) -> list[BoxMark]:
    found = set(score.pairs.values())
    missed = [
        BoxMark("missed", c.name, c.box) for i, c in enumerate(score.label.components) if i not in found
    ]
    return missed + [
        BoxMark("correct" if j in score.pairs else "extra", component.name, component.box)
        for j, component in enumerate(score.prediction.components)
    ]


def edge_marks(score: ImageScore) -> list[EdgeMark]:
    """Edges speak of paired components by the label's names, so one block has one name in the report.

    A placeholder says nothing to the reader, and gives way to the predicted name.
    """
    label, prediction, edges = score.label, score.prediction, score.edges
    gold_names = [component.name for component in label.components]
    if has_placeholder_names(label) and not has_placeholder_names(prediction):
        for j, i in score.pairs.items():
            gold_names[i] = prediction.components[j].name
    names = [
        gold_names[score.pairs[j]] if j in score.pairs else f"{component.name} (extra)"
        for j, component in enumerate(prediction.components)
    ]
    groups = [
        ("correct", edges.correct, prediction, names),
        ("missed", edges.missed, label, gold_names),
        ("extra", edges.extra, prediction, names),
        ("reversed", edges.reversed, prediction, names),
    ]
    return [
        EdgeMark(kind, f"{called[edge.source]} → {called[edge.target]}", _path(diagram, edge))
        for kind, group, diagram, called in groups
        for edge in group
    ]


def _path(diagram: Diagram, edge: Edge) -> str:
    if len(edge.route) > 1:
        return "M" + " L".join(f"{x:.0f} {y:.0f}" for x, y in edge.route)
    source, target = diagram.components[edge.source].box, diagram.components[edge.target].box
    (x1, y1), (x2, y2) = straight_line(source, target)
    if math.dist((x1, y1), (x2, y2)) < 1:  # a self-loop, or boxes that touch
        (x1, y1), (x2, y2) = source.center, target.center
    if source == target:
        radius = min(source.width, source.height) / 6
        return f"M{x1:.0f} {source.y1:.0f} a{radius:.0f} {radius:.0f} 0 1 1 1 0"
    # Bowed, so that it hides neither the picture's own wire nor the edge in the other direction.
    bow_x, bow_y = (x1 + x2) / 2 + (y2 - y1) / 5, (y1 + y2) / 2 - (x2 - x1) / 5
    return f"M{x1:.0f} {y1:.0f} Q{bow_x:.0f} {bow_y:.0f} {x2:.0f} {y2:.0f}"
