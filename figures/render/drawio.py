"""An editable draw.io file: boundaries hold their nodes, and wires stay attached when a node is moved."""

from xml.etree import ElementTree as xml

from ...data.diagram import Box, Point
from ..contract import Contract, Relation
from . import style
from .layout import Layout
from .style import caption_lines

_SHAPES = {
    "input": "rounded=1;arcSize=50",
    "output": "rounded=1;arcSize=50",
    "operation": f"rounded=1;absoluteArcSize=1;arcSize={2 * style.CORNER_RADIUS}",
    "decision": f"shape=hexagon;perimeter=hexagonPerimeter2;fixedSize=1;size={style.HEXAGON_TIP}",
    "state": f"shape=cylinder3;boundedLbl=1;size={style.CYLINDER_RIM}",
}


def to_drawio(contract: Contract, layout: Layout) -> bytes:
    document = xml.Element("mxfile")
    page = xml.SubElement(document, "diagram", name=contract.title or "Figure", id="figure")
    root = xml.SubElement(xml.SubElement(page, "mxGraphModel"), "root")
    _cell(root, id="0")
    _cell(root, id="1", parent="0")
    parents: dict[str | None, tuple[str, Box]] = {None: ("1", layout.extent)}
    for index, (owner, frame) in enumerate(layout.boundaries.items()):
        title = layout.titles[owner]
        look = (
            f"container=1;collapsible=0;rounded=1;absoluteArcSize=1;arcSize=12;dashed=1;fontStyle=1;"
            f"align=left;verticalAlign=top;spacing=0;spacingLeft={title.x1 - frame.x1:.0f};"
            f"spacingTop={title.y1 - frame.y1 - 5:.0f};fillColor={style.BOUNDARY_FILL};"
            f"strokeColor={style.BOUNDARY_OUTLINE};{_font(style.TITLE)}"
        )
        _shape(root, f"boundary{index}", owner, look, frame, *parents[None])
        parents[owner] = (f"boundary{index}", frame)
    ids = {node.id: f"node{index}" for index, node in enumerate(contract.nodes)}
    for node in contract.nodes:
        fill, outline = style.FILL_AND_OUTLINE[node.type]
        look = (
            f"{_SHAPES[node.type]};fillColor={fill};strokeColor={outline};"
            f"strokeWidth={style.outline_width(node)};{_font(style.LABEL)}"
        )
        text = "\n".join(line.text for line in style.node_lines(node))
        _shape(root, ids[node.id], text, look, layout.nodes[node.id], *parents[node.owner])
    for index, edge in enumerate(contract.edges):
        ends = {"source": ids[edge.source], "target": ids[edge.target]}
        _wire(_cell(root, **ends, id=f"edge{index}", edge="1", parent="1"), edge, layout)
    xml.indent(document)
    return xml.tostring(document, encoding="utf-8", xml_declaration=True)


def _cell(root: xml.Element, **attributes: str) -> xml.Element:
    return xml.SubElement(root, "mxCell", attributes)


def _font(font: style.Font) -> str:
    # Either html=1 or whiteSpace=wrap would make draw.io read a label as markup.
    return f"html=0;fontSize={font.size};fontColor={font.colour};"


def _position(point: Point, origin: Point) -> dict[str, str]:
    return {"x": f"{point[0] - origin[0]:.1f}", "y": f"{point[1] - origin[1]:.1f}"}


def _shape(root: xml.Element, id: str, text: str, look: str, box: Box, parent: str, within: Box) -> None:
    cell = _cell(root, id=id, value=text, style=look, vertex="1", parent=parent)
    size = {"width": f"{box.width:.1f}", "height": f"{box.height:.1f}", "as": "geometry"}
    xml.SubElement(cell, "mxGeometry", _position(box[:2], within[:2]) | size)


def _wire(cell: xml.Element, edge: Relation, layout: Layout) -> None:
    route, colour = layout.routes[edge], style.WIRE_COLOURS[edge.kind]
    look = f"edgeStyle=orthogonalEdgeStyle;rounded=1;arcSize=6;endArrow=block;endSize=5;strokeColor={colour};"
    for name, (x, y), node in (("exit", route[0], edge.source), ("entry", route[-1], edge.target)):
        box = layout.nodes[node]
        look += f"{name}X={(x - box.x1) / box.width:.4f};{name}Y={(y - box.y1) / box.height:.4f};"
        look += f"{name}Perimeter=0;"
    cell.set("style", look + _font(style.CAPTION._replace(colour=colour)))
    cell.set("value", "\n".join(line.text for line in caption_lines(edge)))
    geometry = xml.SubElement(cell, "mxGeometry", {"relative": "1", "as": "geometry"})
    corners = xml.SubElement(geometry, "Array", {"as": "points"})
    for corner in route[1:-1]:
        xml.SubElement(corners, "mxPoint", _position(corner, layout.extent[:2]))
    if edge in layout.captions:
        geometry.set("x", "-1")  # Anchors the caption to the start of the wire.
        xml.SubElement(
            geometry, "mxPoint", _position(layout.captions[edge].center, route[0]) | {"as": "offset"}
        )
