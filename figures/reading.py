"""Read a method figure with the built-in recogniser: its nodes, its arrows, and the guards on them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..data.contrast import on_light_paper
from ..data.diagram import Box, Edge, Point
from ..data.order import row_major_order
from ..detector.infer import Detector
from ..reader import read_lines
from ..tracer.infer import Tracer

MAX_SIDE = 1280
"""Text that is legible across a page is legible at this size, and OCR's cost grows with the area."""
_GUARD = re.compile(r"\b(true|false)\b|^\W*(?:if )?(yes|no)(?=\W*$|\s*[:,(])", re.IGNORECASE)
_MAX_GUARD_DISTANCE = 2.5
"""From a caption to its arrow, in heights of the caption's line."""

TextLine = tuple[str, Box]
MIN_MEAN_CONFIDENCE = 0.3
"""Below one half, as the tracer doubts any wire that crosses a boundary."""
_INK = 180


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


def trace_arrows(
    tracer: Tracer, image: Image.Image, boxes: Sequence[Box], captions: Sequence[Box]
) -> list[Edge]:
    """Circuits mostly flow rightwards and figures need not, so three orientations vote."""
    grey = _without(captions, on_light_paper(image))
    # Each of these mappings is its own inverse.
    views: list[tuple[np.ndarray, Callable[[float, float], Point]]] = [
        (grey, lambda x, y: (x, y)),
        (grey[::-1, ::-1], lambda x, y: (image.width - x, image.height - y)),
        (grey.T, lambda x, y: (y, x)),
    ]
    votes: dict[tuple[int, int], list[tuple[float, tuple[Point, ...]]]] = defaultdict(list)
    for pixels, move in views:
        corners = [sorted([move(box.x1, box.y1), move(box.x2, box.y2)]) for box in boxes]
        moved = [Box(*first, *second) for first, second in corners]
        for edge in tracer.candidates(Image.fromarray(pixels).convert("RGB"), moved):
            votes[edge.source, edge.target].append(
                (edge.confidence or 0, tuple(move(*p) for p in edge.route))
            )
    edges = []
    for (source, target), cast in sorted(votes.items()):
        if (confidence := sum(vote for vote, _ in cast) / len(views)) >= MIN_MEAN_CONFIDENCE:
            edges.append(Edge(source, target, confidence, route=max(cast)[1]))
    return edges


def _without(captions: Sequence[Box], grey: np.ndarray) -> np.ndarray:
    """Letters beside a wire can pass for part of it. A wire reaches beyond the text's box, and so stays."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((grey < _INK).astype(np.uint8))
    starts, ends = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    is_letter = np.zeros(len(stats), np.uint8)
    for box in captions:
        is_letter |= ((starts + 2 >= box[:2]) & (ends - 2 <= box[2:])).all(axis=1)
    strokes = is_letter[np.asarray(pieces, int)]
    letters = cv2.dilate(strokes, np.ones((5, 5), np.uint8)) & ((pieces == 0) | strokes)
    paper = cv2.dilate(grey, np.ones((9, 9), np.uint8))
    return np.where(letters, paper, grey)
