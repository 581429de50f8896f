"""Where to draw an edge or a port, and what to write on it."""

from ..analysis.signals import Signal, input_signals, output_signals
from ..data.diagram import Box, Diagram, Edge, Point, Port

DOUBTFUL_BELOW = 0.8


def is_doubtful(edge: Edge | Port) -> bool:
    return edge.confidence is not None and edge.confidence < DOUBTFUL_BELOW


def wire_text(wire: Edge | Port) -> str:
    """The signal's name on an edge, and the minus sign on either."""
    label = wire.label if isinstance(wire, Edge) else ""
    if wire.sign > 0:
        return label
    return f"{label} (−)" if label else "−"


def port_nodes(diagram: Diagram) -> dict[str, Signal]:
    """A node for each signal that enters or leaves, by an identifier that no component has."""
    signals = (*input_signals(diagram.ports), *output_signals(diagram.ports))
    return {f"p{number}": signal for number, signal in enumerate(signals, 1)}


def all_wires(diagram: Diagram) -> list[tuple[str, str, Edge | Port]]:
    """Edges, then ports, between node identifiers: `n1` is the first component, and `p1` the first signal."""
    wires: list[tuple[str, str, Edge | Port]] = [
        (f"n{edge.source + 1}", f"n{edge.target + 1}", edge) for edge in diagram.edges
    ]
    for node, signal in port_nodes(diagram).items():
        for port in signal.ports:
            component = f"n{port.component + 1}"
            wires.append((node, component, port) if port.direction == "in" else (component, node, port))
    return wires


def grouped_nodes(diagram: Diagram) -> dict[str, list[str]]:
    """The identifiers of the components in each named frame."""
    members: dict[str, list[str]] = {}
    for number, component in enumerate(diagram.components, 1):
        if component.group:
            members.setdefault(component.group, []).append(f"n{number}")
    return members


def port_points(diagram: Diagram, port: Port, length: float) -> tuple[Point, ...]:
    """The traced route, or else a stub of that length, on a side where no other component is in its way."""
    if len(port.route) > 1:
        return port.route
    box = diagram.components[port.component].box
    x, y = box.center
    left = ((box.x1 - length, y), (box.x1, y))
    right = ((box.x2 + length, y), (box.x2, y))
    above = ((x, box.y1 - length), (x, box.y1))
    below = ((x, box.y2 + length), (x, box.y2))
    sides = [left, above, below] if port.direction == "in" else [right, above, below]
    reaches = [Box.around(outer, 1.9 * length, length) for outer, _ in sides]
    free = [
        side
        for side, reach in zip(sides, reaches, strict=True)
        if not any(map(reach.overlaps, diagram.boxes))
    ]
    stub = (free or sides)[0]
    return stub if port.direction == "in" else stub[::-1]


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
