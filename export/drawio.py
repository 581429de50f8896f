"""An editable draw.io file with the boxes and wires where the picture has them."""

from statistics import median
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..data.diagram import Box, Component, Diagram, Edge, Point
from .wires import is_doubtful

# Pictures come at any resolution. Scaled so that the typical box is this high, they suit the default font.
_TYPICAL_HEIGHT = 50


def to_drawio(diagram: Diagram, title: str) -> str:
    heights = [box.height for box in diagram.boxes if box.height > 0]
    scale = _TYPICAL_HEIGHT / median(heights) if heights else 1
    file = Element("mxfile", host="diagramnet")
    page = SubElement(file, "diagram", id="page", name=title)
    root = SubElement(SubElement(page, "mxGraphModel", page="0"), "root")
    SubElement(root, "mxCell", id="0")
    SubElement(root, "mxCell", {"id": "1", "parent": "0"})
    root.extend(_vertex(f"n{i}", component, scale) for i, component in enumerate(diagram.components, 1))
    boxes = diagram.boxes
    root.extend(_edge(f"e{i}", edge, boxes, scale) for i, edge in enumerate(diagram.edges, 1))
    indent(file)
    return tostring(file, encoding="unicode") + "\n"


def _vertex(identifier: str, component: Component, scale: float) -> Element:
    style = "whiteSpace=wrap;html=0;"  # html=0 keeps the name as text
    cell = Element("mxCell", id=identifier, value=component.name, style=style, vertex="1", parent="1")
    box = component.box.scaled(scale, scale)
    geometry = _numbers(x=box.x1, y=box.y1, width=box.width, height=box.height)
    SubElement(cell, "mxGeometry", geometry | {"as": "geometry"})
    return cell


def _edge(identifier: str, edge: Edge, boxes: list[Box], scale: float) -> Element:
    style = "endArrow=classic;rounded=0;" + ("dashed=1;" if is_doubtful(edge) else "")
    if len(edge.route) > 1:
        style += _anchor("exit", boxes[edge.source], edge.route[0])
        style += _anchor("entry", boxes[edge.target], edge.route[-1])
    else:
        style += "edgeStyle=orthogonalEdgeStyle;"
    ends = {"source": f"n{edge.source + 1}", "target": f"n{edge.target + 1}"}
    cell = Element("mxCell", ends, id=identifier, style=style, edge="1", parent="1")
    geometry = SubElement(cell, "mxGeometry", {"relative": "1", "as": "geometry"})
    if bends := edge.route[1:-1]:
        points = SubElement(geometry, "Array", {"as": "points"})
        points.extend(Element("mxPoint", _numbers(x=x * scale, y=y * scale)) for x, y in bends)
    return cell


def _anchor(end: str, box: Box, point: Point) -> str:
    """Pins the wire to its place on the box, so that it follows when the box is moved."""
    x = min(max((point[0] - box.x1) / (box.width or 1), 0), 1)
    y = min(max((point[1] - box.y1) / (box.height or 1), 0), 1)
    return f"{end}X={x:.3f};{end}Y={y:.3f};"


def _numbers(**values: float) -> dict[str, str]:
    return {name: f"{value:.1f}" for name, value in values.items()}
