"""Read a method figure with the built-in recogniser: its nodes, its arrows, and the guards on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from ..data.diagram import Box, Edge
from ..data.order import row_major_order
from ..detector.infer import Detector
from ..reader import read_lines
from ..tracer.infer import Tracer
from .arrows import trace_arrows

MAX_SIDE = 1280
"""Text that is legible across a page is legible at this size, and OCR's cost grows with the area."""
_GUARD = re.compile(r"\b(true|false)\b|^\W*(?:if )?(yes|no)(?=\W*$|\s*[:,(])", re.IGNORECASE)
_MAX_GUARD_DISTANCE = 2.5
"""From a caption to its arrow, in heights of the caption's line."""

TextLine = tuple[str, Box]


@dataclass(frozen=True)
class FigureReading:
    names: tuple[str, ...]
    arrows: dict[tuple[int, int], bool | None]
    """From indices into `names` to the truth value written beside the arrow, if any."""


@dataclass
class FigureReader:
    """None stands for the shipped weights, which load when they are first needed."""

    detector: Path | None = None
    tracer: Path | None = None
    threads: int | None = None

    @cached_property
    def _models(self) -> tuple[Detector, Tracer]:
        return Detector(self.detector, self.threads), Tracer(self.tracer, self.threads)

    def read(self, image: Image.Image) -> FigureReading:
        detector, tracer = self._models
        image = image.copy()
        image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
        lines = read_lines(image)
        boxes = [component.box for component in detector.detect(image)]
        names = tuple(_joined([(text, line) for text, line in lines if _holds(box, line)]) for box in boxes)
        captions = [(text, line) for text, line in lines if not any(_holds(box, line) for box in boxes)]
        edges = trace_arrows(tracer, image, boxes, [line for _, line in captions])
        return FigureReading(names, read_guards(edges, captions))


def _joined(lines: Sequence[TextLine]) -> str:
    return " ".join(lines[index][0] for index in row_major_order([box for _, box in lines]))


def _holds(box: Box, line: Box) -> bool:
    x, y = line.center
    return box.x1 < x < box.x2 and box.y1 < y < box.y2


def read_guards(edges: Sequence[Edge], captions: Sequence[TextLine]) -> dict[tuple[int, int], bool | None]:
    """Give each true, false, yes or no to the nearest arrow. An arrow with both has neither."""
    values: dict[tuple[int, int], set[bool]] = {(edge.source, edge.target): set() for edge in edges}
    for text, box in captions:
        if (found := _GUARD.search(text)) and edges:
            # Whatever precedes the word is other text, which OCR has joined to the caption.
            caption = box._replace(x1=box.x1 + box.width * found.start() / len(text))
            distances = [_distance(caption, edge) for edge in edges]
            if min(distances) < _MAX_GUARD_DISTANCE * box.height:
                nearest = edges[int(np.argmin(distances))]
                values[nearest.source, nearest.target].add((found[1] or found[2]).lower() in ("true", "yes"))
    return {arrow: seen.pop() if len(seen) == 1 else None for arrow, seen in values.items()}


def _distance(box: Box, edge: Edge) -> float:
    if len(edge.route) < 2:
        return np.inf
    points = np.linspace(edge.route[:-1], edge.route[1:], 100).reshape(-1, 2)
    return float(np.linalg.norm(points - points.clip(box[:2], box[2:]), axis=1).min())
