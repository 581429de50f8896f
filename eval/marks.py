"""The boxes and arrows that the report draws on a diagram, with words for each."""

import math
from typing import NamedTuple

from ..data.diagram import Box, Diagram, Edge
from ..data.order import has_placeholder_names
from ..export.wires import straight_line
from .score import ImageScore


class BlockMark(NamedTuple):
    id: str
    name: str


class Blocks:
    """What the report calls each component. The two of a pair are one block, under the label's name.

    A placeholder says nothing to the reader, and gives way to the predicted name.
    """

    def __init__(self, score: ImageScore) -> None:
        self.labelled = [BlockMark(f"l{i}", c.name) for i, c in enumerate(score.label.components)]
        self.predicted = [
            BlockMark(f"p{j}", f"{c.name} (extra)") for j, c in enumerate(score.prediction.components)
        ]
        self.missed = sorted(set(range(len(self.labelled))) - set(score.pairs.values()))
        use_predicted = has_placeholder_names(score.label) and not has_placeholder_names(score.prediction)
        for j, i in score.pairs.items():
            if use_predicted:
                self.labelled[i] = BlockMark(f"l{i}", score.prediction.components[j].name)
            self.predicted[j] = self.labelled[i]


class BoxMark(NamedTuple):
    id: str
    kind: str
    text: str
    box: Box


class EdgeMark(NamedTuple):
    id: str
    kind: str
    text: str
    path: str
    """In SVG's path syntax."""
    ends: tuple[str, str]
    """The ids of its blocks."""


def box_marks(score: ImageScore, blocks: Blocks) -> list[BoxMark]:
    missed = [
        BoxMark(blocks.labelled[i].id, "missed", blocks.labelled[i].name, score.label.components[i].box)
        for i in blocks.missed
    ]
    return missed + [
        BoxMark(blocks.predicted[j].id, "correct" if j in score.pairs else "extra", found.name, found.box)
        for j, found in enumerate(score.prediction.components)
    ]


def edge_marks(score: ImageScore, blocks: Blocks) -> list[EdgeMark]:
    groups = [
        ("correct", score.edges.correct, score.prediction, blocks.predicted),
        ("missed", score.edges.missed, score.label, blocks.labelled),
        ("extra", score.edges.extra, score.prediction, blocks.predicted),
        ("reversed", score.edges.reversed, score.prediction, blocks.predicted),
    ]
    marks = []
    for kind, edges, diagram, called in groups:
        for edge in edges:
            source = called[edge.source]
            target = called[edge.target]
            text = f"{source.name} → {target.name}"
            marks.append(EdgeMark(f"e{len(marks)}", kind, text, _path(diagram, edge), (source.id, target.id)))
    return marks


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
