"""Read the directed edges between known boxes off a diagram's wires."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.special import expit

from ..data.contrast import on_light_paper
from ..data.diagram import Box, Edge, Point
from ..runtime.onnx import open_session
from .features import wire_inputs
from .routes import Routes, RouteSearch, edge_inputs
from .sheet import Sheet
from .strokes import StrokeGraph, stroke_graph

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "tracer.onnx"
MIN_CONFIDENCE = 0.5
MIN_CANDIDATE_CONFIDENCE = 0.01
ROUTE_TOLERANCE = 2.0
MAX_PARALLEL_COST = 0.7
SHORTEST_FORK = 45
PARALLEL_GAP = 12
"""Routes that arrive closer than this are one wire, such as the two barbs of an arrowhead."""


def edge_weights(weights: Path) -> Path:
    """The second network's file, which lies beside the first's."""
    return weights.with_suffix(".edges.onnx")


@dataclass(frozen=True)
class Tracing:
    """What both networks made of a sheet."""

    sheet: Sheet
    search: RouteSearch
    routes: Routes
    route_logits: np.ndarray
    move_logits: np.ndarray
    move_states: np.ndarray
    move_points: np.ndarray

    def edges(self, min_confidence: float) -> list[Edge]:
        confidences = expit(self.route_logits).tolist()
        return [
            Edge(source, target, confidence, self.route(steps))
            for (source, target), steps, confidence in zip(
                self.routes.pairs.tolist(), self.routes.steps, confidences, strict=True
            )
            if confidence >= min_confidence
        ]

    def is_detour(self, steps: np.ndarray, best: np.ndarray) -> bool:
        """Whether it leaves the best route only at the last moment, as through the plus sign beside a sum."""
        is_shared = np.isin(steps, best)
        own = self.move_points[steps[~is_shared]]
        return bool(is_shared.any() and np.linalg.norm(own - own[0], axis=1).max() < SHORTEST_FORK)

    def route(self, steps: np.ndarray) -> tuple[Point, ...]:
        """Its corners in the original picture, from source to target."""
        points = self.move_points[steps[steps >= 0][::-1]].astype(np.float32)
        corners = cv2.approxPolyDP(points, ROUTE_TOLERANCE, closed=False).reshape(-1, 2) / self.sheet.scale
        return tuple((round(x, 1), round(y, 1)) for x, y in corners.tolist())


class Tracer:
    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        weights = weights or SHIPPED_WEIGHTS
        self.wires = open_session(weights, threads)
        self.edges = open_session(edge_weights(weights), threads)

    def trace(self, image: Image.Image, boxes: Sequence[Box]) -> list[Edge]:
        """The edges that are likelier than not. Two wires between the same boxes are two edges."""
        tracing = self._follow_image(image, boxes)
        return self.likely_edges(tracing) if tracing else []

    def candidates(
        self, image: Image.Image, boxes: Sequence[Box], min_confidence: float = MIN_CANDIDATE_CONFIDENCE
    ) -> list[Edge]:
        """Every pair of boxes with a real chance of an edge, with that chance and its likeliest route."""
        tracing = self._follow_image(image, boxes)
        return tracing.edges(min_confidence) if tracing else []

    def follow(self, sheet: Sheet, graph: StrokeGraph) -> Tracing | None:
        """None if no stroke leads from one box to another."""
        if not len(graph.links):
            return None
        inputs = wire_inputs(sheet, graph)
        logits, states = map(np.asarray, self.wires.run(None, inputs._asdict()))
        search = RouteSearch(inputs, logits, len(sheet.boxes))
        routes = search.best_routes()
        if not len(routes.pairs):
            return None
        points = graph.points[graph.links.ravel()[inputs.moves[:, 0]]]
        return Tracing(
            sheet, search, routes, self._judge(sheet, routes, logits, states), logits, states, points
        )

    def likely_edges(self, tracing: Tracing) -> list[Edge]:
        edges = tracing.edges(MIN_CONFIDENCE)
        taken = [edge.route[-1] for edge in edges]
        parallel = []
        for edge in edges:
            arrivals = tracing.search.arrivals(edge.source, edge.target, MAX_PARALLEL_COST)
            for steps in arrivals[1:]:
                route = tracing.route(steps)
                gap = np.linalg.norm(np.subtract(taken, route[-1]), axis=1).min() * tracing.sheet.scale
                if gap < PARALLEL_GAP or tracing.is_detour(steps, arrivals[0]):
                    continue
                confidence = self._confidence_by(tracing, edge, steps)
                if confidence >= MIN_CONFIDENCE:
                    parallel.append(replace(edge, confidence=confidence, route=route))
                    taken.append(route[-1])
        return sorted(edges + parallel, key=lambda edge: (edge.source, edge.target))

    def _follow_image(self, image: Image.Image, boxes: Sequence[Box]) -> Tracing | None:
        if len(boxes) < 2:
            return None
        sheet = Sheet.of(on_light_paper(image), boxes)
        return self.follow(sheet, stroke_graph(sheet))

    def _confidence_by(self, tracing: Tracing, edge: Edge, steps: np.ndarray) -> float:
        """What the edge's confidence would be if `steps` were its only route."""
        pairs = tracing.routes.pairs
        row = (pairs == (edge.source, edge.target)).all(1).argmax()
        all_steps = np.pad(tracing.routes.steps, ((0, 0), (0, len(steps))), constant_values=-1)
        all_steps[row] = -1
        all_steps[row, : len(steps)] = steps
        logits = self._judge(
            tracing.sheet, Routes(pairs, all_steps), tracing.move_logits, tracing.move_states
        )
        return float(expit(logits[row]))

    def _judge(self, sheet: Sheet, routes: Routes, logits: np.ndarray, states: np.ndarray) -> np.ndarray:
        feed = {"logits": logits, "move_states": states} | edge_inputs(routes, sheet.boxes)._asdict()
        return np.asarray(self.edges.run(None, feed)[0])
