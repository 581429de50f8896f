"""An editable draw.io file with the boxes and wires where the picture has them."""

import math
from collections.abc import Sequence
from statistics import median

from ..data.diagram import Box, Component, Diagram, Edge, Point, Port
from .mxgraph import Page, pins
from .wires import all_wires, is_doubtful, port_nodes, port_points

# Pictures come at any resolution. Scaled so that the typical box is this high, they suit the default font.
_TYPICAL_HEIGHT = 50
_LETTER_WIDTH = 8
_TEXT = "whiteSpace=wrap;html=0;"
_SHAPES = {"sum": "ellipse;", "product": "ellipse;", "gain": "triangle;"}


def to_drawio(diagram: Diagram, title: str) -> str:
    """`role`, `kind` and `sign` in the styles, which survive edits, let us read the file back."""
    heights = [box.height for box in diagram.boxes if box.height > 0]
    scale = _TYPICAL_HEIGHT / median(heights) if heights else 1
    page = Page(title)
    for number, group in enumerate(diagram.groups, 1):
        style = _TEXT + "fillColor=none;dashed=1;verticalAlign=top;role=group;"
        page.add_shape(f"g{number}", group.name, style, group.box.scaled(scale, scale))
    boxes = {f"n{number}": box.scaled(scale, scale) for number, box in enumerate(diagram.boxes, 1)}
    for index, (node, box) in enumerate(boxes.items()):
        component = diagram.components[index]
        page.add_shape(node, component.shown_name, _shape_style(diagram, index), box, data=_data(component))
    for node, signal in port_nodes(diagram).items():
        port = signal.ports[0]
        route = _scaled(port_points(diagram, port, _TYPICAL_HEIGHT / scale), scale)
        boxes[node] = _beyond(route if port.direction == "in" else route[::-1], signal.name)
        page.add_shape(
            node, port.name, "text;html=0;align=center;verticalAlign=middle;role=port;", boxes[node]
        )
    for number, (source, target, wire) in enumerate(all_wires(diagram), 1):
        route = _scaled(wire.route, scale)
        style = _wire_style(wire)
        style += (
            pins(route, boxes[source], boxes[target]) if len(route) > 1 else "edgeStyle=orthogonalEdgeStyle;"
        )
        label = wire.label if isinstance(wire, Edge) else ""
        page.add_wire(f"e{number}", (source, target), style, route[1:-1], label)
        if wire.sign < 0:
            page.add_end_mark(f"e{number}", "−", "role=sign;")
    return page.text()


def _shape_style(diagram: Diagram, index: int) -> str:
    component = diagram.components[index]
    style = _SHAPES.get(component.kind or "", "") + _TEXT + "role=component;"
    if component.kind == "gain":
        routes = (edge.route for edge in diagram.edges if edge.source == index and edge.route)
        start = next(routes, [(component.box.x2, component.box.center[1])])[0]
        style += f"direction={_side_of(component.box, start)};"
    return style + (f"kind={component.kind};" if component.kind else "")


def _side_of(box: Box, point: Point) -> str:
    across = (point[0] - box.center[0]) * box.height
    down = (point[1] - box.center[1]) * box.width
    if abs(across) >= abs(down):
        return "east" if across >= 0 else "west"
    return "south" if down > 0 else "north"


def _data(component: Component) -> dict[str, str]:
    """It holds only while the label is still `name`: a block that was relabelled loses its old gain."""
    if not (component.text or component.caption or component.gain):
        return {}
    return {
        "name": component.name,
        "text": component.text,
        "caption": component.caption,
        "gain": component.gain,
    }


def _wire_style(wire: Edge | Port) -> str:
    return (
        "endArrow=classic;rounded=0;html=0;" + "dashed=1;" * is_doubtful(wire) + "sign=-1;" * (wire.sign < 0)
    )


def _scaled(points: Sequence[Point], scale: float) -> list[Point]:
    return [(x * scale, y * scale) for x, y in points]


def _beyond(route: Sequence[Point], name: str) -> Box:
    """The box of a name that stands just before the route's first point."""
    (x, y), (next_x, next_y) = route[:2]
    width = _LETTER_WIDTH * (len(name) + 1)
    height = _TYPICAL_HEIGHT / 2
    if abs(next_x - x) >= abs(next_y - y):
        return Box.around((x + math.copysign(width / 2, x - next_x), y), width, height)
    return Box.around((x, y + math.copysign(height / 2, y - next_y)), width, height)
