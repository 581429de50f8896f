"""Where to draw an edge."""

from ..data.diagram import Box, Diagram, Edge, Point

DOUBTFUL_BELOW = 0.8


def is_doubtful(edge: Edge) -> bool:
    return edge.confidence is not None and edge.confidence < DOUBTFUL_BELOW


def wire_points(diagram: Diagram, edge: Edge) -> tuple[Point, ...]:
    """The traced route, or else a straight line from border to border."""
    if len(edge.route) > 1:
        return edge.route
    return straight_line(diagram.components[edge.source].box, diagram.components[edge.target].box)


def straight_line(source: Box, target: Box) -> tuple[Point, Point]:
    return _border_point(source, target.center), _border_point(target, source.center)


def _border_point(box: Box, toward: Point) -> Point:
    x, y = box.center
    dx, dy = toward[0] - x, toward[1] - y
    shares = [side / 2 / abs(step) for side, step in ((box.width, dx), (box.height, dy)) if step]
    share = min([*shares, 1])
    return x + share * dx, y + share * dy
