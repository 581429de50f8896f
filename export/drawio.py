"""An editable draw.io file with the boxes and wires where the picture has them."""

from statistics import median

from ..data.diagram import Box, Diagram, Edge
from .mxgraph import Page, pins
from .wires import is_doubtful

# Pictures come at any resolution. Scaled so that the typical box is this high, they suit the default font.
_TYPICAL_HEIGHT = 50


def to_drawio(diagram: Diagram, title: str) -> str:
    heights = [box.height for box in diagram.boxes if box.height > 0]
    scale = _TYPICAL_HEIGHT / median(heights) if heights else 1
    page, boxes = Page(title), diagram.boxes
    for number, component in enumerate(diagram.components, 1):
        page.add_shape(
            f"n{number}", component.shown_name, "whiteSpace=wrap;html=0;", component.box.scaled(scale, scale)
        )
    for number, edge in enumerate(diagram.edges, 1):
        ends = f"n{edge.source + 1}", f"n{edge.target + 1}"
        bends = [(x * scale, y * scale) for x, y in edge.route[1:-1]]
        page.add_wire(f"e{number}", ends, _wire_style(edge, boxes), bends)
    return page.text()


def _wire_style(edge: Edge, boxes: list[Box]) -> str:
    style = "endArrow=classic;rounded=0;" + ("dashed=1;" if is_doubtful(edge) else "")
    if len(edge.route) > 1:
        return style + pins(edge.route, boxes[edge.source], boxes[edge.target])
    return style + "edgeStyle=orthogonalEdgeStyle;"
