"""Trace a method figure's arrows with a tracer that has only ever seen circuit diagrams."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image

from ..data.contrast import on_light_paper
from ..data.diagram import Box, Edge, Point
from ..tracer.infer import Tracer

MIN_MEAN_CONFIDENCE = 0.3
"""Below one half, as the tracer doubts any wire that crosses a boundary."""
_INK = 180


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
