"""Read the directed edges between known boxes off a diagram's wires."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.special import expit

from ..data.contrast import on_light_paper
from ..data.diagram import Box, Edge, Point
from ..runtime.onnx import open_session
from .features import wire_inputs
from .routes import best_routes, edge_inputs
from .sheet import Sheet
from .strokes import stroke_graph

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "tracer.onnx"
MIN_CONFIDENCE = 0.5
MIN_CANDIDATE_CONFIDENCE = 0.01
ROUTE_TOLERANCE = 2.0


def edge_weights(weights: Path) -> Path:
    """The second network's file, which lies beside the first's."""
    return weights.with_suffix(".edges.onnx")


class Tracer:
    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        weights = weights or SHIPPED_WEIGHTS
        self.wires = open_session(weights, threads)
        self.edges = open_session(edge_weights(weights), threads)

    def trace(self, image: Image.Image, boxes: Sequence[Box]) -> list[Edge]:
        """The edges that are likelier than not."""
        return self.candidates(image, boxes, MIN_CONFIDENCE)

    def candidates(
        self, image: Image.Image, boxes: Sequence[Box], min_confidence: float = MIN_CANDIDATE_CONFIDENCE
    ) -> list[Edge]:
        """Every edge with a real chance, with that chance and its route."""
        if len(boxes) < 2:
            return []
        sheet = Sheet.of(on_light_paper(image), boxes)
        graph = stroke_graph(sheet)
        if not len(graph.links):
            return []
        inputs = wire_inputs(sheet, graph)
        logits, states = map(np.asarray, self.wires.run(None, inputs._asdict()))
        routes = best_routes(inputs, logits, len(boxes))
        if not len(routes.pairs):
            return []
        feed = {"logits": logits, "move_states": states} | edge_inputs(routes, sheet.boxes)._asdict()
        confidences = expit(np.asarray(self.edges.run(None, feed)[0])).tolist()
        move_points = graph.points[graph.links.ravel()[inputs.moves[:, 0]]]
        return [
            Edge(source, target, confidence, _route(move_points[steps[steps >= 0][::-1]], sheet.scale))
            for (source, target), steps, confidence in zip(
                routes.pairs.tolist(), routes.steps, confidences, strict=True
            )
            if confidence >= min_confidence
        ]


def _route(points: np.ndarray, scale: float) -> tuple[Point, ...]:
    corners = cv2.approxPolyDP(points.astype(np.float32), ROUTE_TOLERANCE, closed=False).reshape(-1, 2)
    return tuple((round(x / scale, 1), round(y / scale, 1)) for x, y in corners.tolist())
