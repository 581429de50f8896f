"""An editable draw.io file: boundaries hold their nodes, and wires stay attached when a node is moved."""

from ...data.diagram import Box, Point
from ...export.mxgraph import LAYER, Page, pins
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
    page = Page(contract.title or "Figure")
    parents: dict[str | None, tuple[str, Box]] = {None: (LAYER, layout.extent)}
    for index, (owner, frame) in enumerate(layout.boundaries.items()):
        title = layout.titles[owner]
        look = (
            f"container=1;collapsible=0;rounded=1;absoluteArcSize=1;arcSize=12;dashed=1;fontStyle=1;"
            f"align=left;verticalAlign=top;spacing=0;spacingLeft={title.x1 - frame.x1:.0f};"
            f"spacingTop={title.y1 - frame.y1 - 5:.0f};fillColor={style.BOUNDARY_FILL};"
            f"strokeColor={style.BOUNDARY_OUTLINE};{_font(style.TITLE)}"
        )
        _shape(page, f"boundary{index}", owner, look, frame, *parents[None])
        parents[owner] = (f"boundary{index}", frame)
    ids = {node.id: f"node{index}" for index, node in enumerate(contract.nodes)}
    for node in contract.nodes:
        fill, outline = style.FILL_AND_OUTLINE[node.type]
        look = (
            f"{_SHAPES[node.type]};fillColor={fill};strokeColor={outline};"
            f"strokeWidth={style.outline_width(node)};{_font(style.LABEL)}"
        )
        text = "\n".join(line.text for line in style.node_lines(node))
        _shape(page, ids[node.id], text, look, layout.nodes[node.id], *parents[node.owner])
    for index, edge in enumerate(contract.edges):
        _wire(page, f"edge{index}", (ids[edge.source], ids[edge.target]), edge, layout)
    return page.text().encode()


def _font(font: style.Font) -> str:
    # Either html=1 or whiteSpace=wrap would make draw.io read a label as markup.
    return f"html=0;fontSize={font.size};fontColor={font.colour};"


def _position(point: Point, origin: Point) -> Point:
    return point[0] - origin[0], point[1] - origin[1]


def _shape(page: Page, id: str, text: str, look: str, box: Box, parent: str, within: Box) -> None:
    page.add_shape(
        id, text, look, Box(*_position(box[:2], within[:2]), *_position(box[2:], within[:2])), parent
    )


def _wire(page: Page, id: str, ends: tuple[str, str], edge: Relation, layout: Layout) -> None:
    route, colour = layout.routes[edge], style.WIRE_COLOURS[edge.kind]
    look = (
        f"edgeStyle=orthogonalEdgeStyle;rounded=1;arcSize=6;endArrow=block;endSize=5;strokeColor={colour};"
        f"{pins(route, layout.nodes[edge.source], layout.nodes[edge.target])}"
        f"exitPerimeter=0;entryPerimeter=0;{_font(style.CAPTION._replace(colour=colour))}"
    )
    bends = [_position(corner, layout.extent[:2]) for corner in route[1:-1]]
    caption = "\n".join(line.text for line in caption_lines(edge))
    offset = _position(layout.captions[edge].center, route[0]) if edge in layout.captions else None
    page.add_wire(id, ends, look, bends, caption, offset)
