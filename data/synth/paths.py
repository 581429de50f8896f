"""Geometry of polylines."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ..diagram import Box, Point

Polyline = Sequence[Point]


def towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def beside(point: Point, ahead: Point, offset: float) -> Point:
    """The point `offset` to the right of someone at `point` who faces `ahead`."""
    x, y = towards(point, ahead, offset)
    return point[0] - (y - point[1]), point[1] + (x - point[0])


def length(path: Polyline) -> float:
    return sum(math.dist(a, b) for a, b in pairwise(path))


def shortened(path: Polyline, distance: float) -> list[Point]:
    """The path without its last `distance`."""
    points = list(path)
    while len(points) > 2 and (last := math.dist(points[-2], points[-1])) <= distance:
        distance -= last
        points.pop()
    return [*points[:-1], towards(points[-1], points[-2], min(distance, math.dist(*points[-2:])))]


def dashes(path: Polyline, dash: float, gap: float) -> list[list[Point]]:
    pieces, start = [], 0.0
    for a, b in pairwise(path):
        span = math.dist(a, b)
        while start < span:
            pieces.append([towards(a, b, max(start, 0)), towards(a, b, min(start + dash, span))])
            if start + dash > span:
                break
            start += dash + gap
        start -= span
    return pieces


def curve(start: Point, control: Point, end: Point, steps: int = 6) -> list[Point]:
    """A quadratic Bézier curve."""
    weights = [
        ((1 - i / steps) ** 2, 2 * (1 - i / steps) * i / steps, (i / steps) ** 2) for i in range(steps)
    ]
    (x0, y0), (x1, y1), (x2, y2) = start, control, end
    return [*((a * x0 + b * x1 + c * x2, a * y0 + b * y1 + c * y2) for a, b, c in weights), end]


def rounded_corner(before: Point, corner: Point, after: Point, radius: float) -> list[Point]:
    radius = min(radius, math.dist(before, corner) * 0.45, math.dist(corner, after) * 0.45)
    return curve(towards(corner, before, radius), corner, towards(corner, after, radius))


def ellipse(box: Box, steps: int = 40) -> list[Point]:
    (x, y), angles = box.center, (2 * math.pi * i / steps for i in range(steps))
    return [(x + box.width / 2 * math.cos(angle), y + box.height / 2 * math.sin(angle)) for angle in angles]


def rectangle(box: Box, radius: float = 0.0) -> list[Point]:
    corners = [(box.x1, box.y1), (box.x2, box.y1), (box.x2, box.y2), (box.x1, box.y2)]
    if not radius:
        return corners
    return [p for i in range(4) for p in rounded_corner(corners[i - 2], corners[i - 1], corners[i], radius)]


def first_hit(start: Point, aim: Point, polygon: Polyline) -> Point:
    """Where the ray from `start` through `aim` meets the polygon, or `aim` if it never does."""
    dx, dy, hits = aim[0] - start[0], aim[1] - start[1], []
    for (ax, ay), (bx, by) in pairwise([*polygon, polygon[0]]):
        if abs(across := dx * (by - ay) - dy * (bx - ax)) > 1e-12:
            on_ray = ((ax - start[0]) * (by - ay) - (ay - start[1]) * (bx - ax)) / across
            on_side = ((ax - start[0]) * dy - (ay - start[1]) * dx) / across
            if on_ray > 0 and -1e-6 <= on_side <= 1 + 1e-6:
                hits.append(on_ray)
    share = min(hits, default=1.0)
    return start[0] + dx * share, start[1] + dy * share
