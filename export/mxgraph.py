"""The cells of a draw.io file."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..data.diagram import Box, Point

LAYER = "1"


class Page:
    """A file of one page. Labels are text: no style given here may hold `html=1`."""

    def __init__(self, title: str) -> None:
        self._file = Element("mxfile", host="diagramnet")
        page = SubElement(self._file, "diagram", id="page", name=title)
        self._root = SubElement(SubElement(page, "mxGraphModel", page="0"), "root")
        self._cell(id="0")
        self._cell(id=LAYER, parent="0")

    def add_shape(
        self,
        identifier: str,
        label: str,
        style: str,
        box: Box,
        parent: str = LAYER,
        data: Mapping[str, str] | None = None,
    ) -> None:
        """`box` is measured from its parent's corner. draw.io shows `data` under Edit Data."""
        if data:
            holder = SubElement(self._root, "object", {"id": identifier, "label": label, **data})
            cell = SubElement(holder, "mxCell", {"style": style, "vertex": "1", "parent": parent})
        else:
            cell = self._cell(id=identifier, value=label, style=style, vertex="1", parent=parent)
        geometry = _numbers(x=box.x1, y=box.y1, width=box.width, height=box.height)
        SubElement(cell, "mxGeometry", geometry | {"as": "geometry"})

    def add_wire(
        self,
        identifier: str,
        ends: tuple[str, str],
        style: str,
        bends: Sequence[Point],
        label: str = "",
        label_offset: Point | None = None,
    ) -> None:
        """`label_offset` is measured from the start of the wire."""
        source, target = ends
        cell = self._cell(
            id=identifier, value=label, style=style, edge="1", parent=LAYER, source=source, target=target
        )
        geometry = SubElement(cell, "mxGeometry", {"relative": "1", "as": "geometry"})
        if bends:
            points = SubElement(geometry, "Array", {"as": "points"})
            points.extend(Element("mxPoint", _numbers(x=x, y=y)) for x, y in bends)
        if label_offset:
            geometry.set("x", "-1")
            SubElement(geometry, "mxPoint", _numbers(x=label_offset[0], y=label_offset[1]) | {"as": "offset"})

    def add_end_mark(self, wire: str, text: str, style: str) -> None:
        """A second label, beside the wire's arrowhead."""
        style = "edgeLabel;html=0;fontSize=16;align=right;verticalAlign=top;" + style
        cell = self._cell(
            id=f"{wire}-mark", value=text, style=style, vertex="1", connectable="0", parent=wire
        )
        geometry = SubElement(cell, "mxGeometry", {"x": "1", "relative": "1", "as": "geometry"})
        SubElement(geometry, "mxPoint", _numbers(x=-6, y=0) | {"as": "offset"})

    def text(self) -> str:
        indent(self._file)
        return tostring(self._file, encoding="unicode") + "\n"

    def _cell(self, **attributes: str) -> Element:
        return SubElement(self._root, "mxCell", attributes)


def pins(route: Sequence[Point], source: Box, target: Box) -> str:
    """The style that pins a wire to its places on the boxes, so that it follows when one is moved."""
    return _pin("exit", source, route[0]) + _pin("entry", target, route[-1])


def _pin(end: str, box: Box, point: Point) -> str:
    x = min(max((point[0] - box.x1) / (box.width or 1), 0), 1)
    y = min(max((point[1] - box.y1) / (box.height or 1), 0), 1)
    return f"{end}X={x:.3f};{end}Y={y:.3f};"


def _numbers(**values: float) -> dict[str, str]:
    return {name: f"{value:.1f}" for name, value in values.items()}
