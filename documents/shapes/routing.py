"""Roughly where draw.io runs a connector. Its file holds only the ends and the points that were dragged."""

from itertools import pairwise

from ...data.diagram import Box, Point
from ...export.wires import straight_line

Anchor = tuple[Box | None, Point | None]
"""The box that an end is attached to, and the point at which it is fixed. It has one or both."""


def route(start: Anchor, waypoints: list[Point], finish: Anchor, is_square: bool) -> list[Point]:
    first = _end_point(start, waypoints[0] if waypoints else _place(finish), is_square)
    last = _end_point(finish, waypoints[-1] if waypoints else first, is_square)
    if not is_square:
        return [first, *waypoints, last]
    is_level = _leaves_level(start, first, waypoints[0] if waypoints else last)
    ends_level = _leaves_level(finish, last, waypoints[-1] if waypoints else first)
    if not waypoints and is_level == ends_level:
        waypoints = [Box.bounding([first, last]).center]
    points = [first]
    for (x1, y1), (x2, y2) in pairwise([first, *waypoints, last]):
        if (x2, y2) == last:
            is_level = not ends_level
        points += [(x2, y1) if is_level else (x1, y2), (x2, y2)]
    return [first, *(point for point in dict.fromkeys(points) if point not in (first, last)), last]


def _place(anchor: Anchor) -> Point:
    box, point = anchor
    return point or (box.center if box else (0, 0))


def _end_point(anchor: Anchor, toward: Point, is_square: bool) -> Point:
    box, point = anchor
    if point or not box:
        return _place(anchor)
    x, y = toward
    if not is_square:
        return straight_line(box, Box.around(toward, 0, 0))[0]
    if box.x1 <= x <= box.x2:
        return x, box.y1 if y < box.center[1] else box.y2
    return box.x1 if x < box.x1 else box.x2, y if box.y1 <= y <= box.y2 else box.center[1]


def _leaves_level(anchor: Anchor, point: Point, toward: Point) -> bool:
    """Whether the connector is horizontal at this end."""
    box, _ = anchor
    if box is None:
        return abs(toward[0] - point[0]) >= abs(toward[1] - point[1])
    return abs(point[0] - box.center[0]) * box.height >= abs(point[1] - box.center[1]) * box.width
