"""The cells of a draw.io page, as shapes and connectors."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import cast, get_args

import lxml.html

from ...data.diagram import Box, ComponentKind, Point
from ...runtime.errors import UserError
from ..limits import MAX_SHAPES, check_count
from ..markup import Element
from ..spelling import html_text, without_latex
from .drawing import Connector, End, Form, Role, Shape, ShapeDrawing, block_arrow, turned
from .roles import SIGN
from .routing import Anchor, route

_TURNS = {"south": 90, "west": 180, "north": 270}
_FORMS: dict[Form, re.Pattern[str]] = {
    "text": re.compile(r"text|edgeLabel|curlyBracket"),
    "dot": re.compile(r"waypoint"),
    "ellipse": re.compile(r".*[eE]llipse|.*\.(or|summing_\w+|sum|mixer|start_2|on-page_reference)"),
    "triangle": re.compile(r"triangle|.*\.(amplifier|buffer2?)"),
    "diamond": re.compile(r"rhombus|.*\.decision"),
}
_REMARKS = ("note", "note2", "callout")
_KINDS: dict[ComponentKind, re.Pattern[str]] = {
    "sum": re.compile(r"orEllipse|sumEllipse|.*\.(or|summing_\w+|sum)"),
    "product": re.compile(r".*\.mixer"),
}
_BLOCK_ARROW = re.compile(
    r"(single|double)Arrow|mxgraph\.arrows2\.(arrow|twoWayArrow|stripedArrow|stylisedArrow)"
)
# These mark an end without pointing at it.
_NOT_A_HEAD = re.compile(r"none|oval|circle.*|diamond.*|dash|cross|box|halfCircle|baseDash|ER.*")


@dataclass(eq=False)
class _Cell:
    element: Element
    holder: Element
    """The `object` around a cell with data, which has its id and label; or else the cell itself."""

    @cached_property
    def style(self) -> dict[str, str]:
        """A bare word, such as `ellipse`, is filed as the shape."""
        style = {}
        for entry in filter(None, self.element.get("style", "").split(";")):
            key, is_pair, value = entry.strip().partition("=")
            if is_pair:
                style[key] = value
            else:
                style.setdefault("shape", key)
        return style

    @cached_property
    def geometry(self) -> Element:
        geometry = self.element.find("mxGeometry")
        return self.element.makeelement("mxGeometry") if geometry is None else geometry

    @cached_property
    def label(self) -> str:
        label = self.holder.get("label", self.holder.get("value", ""))
        if self.holder.get("placeholders") == "1":
            label = re.sub(r"%(\w+)%", lambda name: self.holder.get(name[1], name[0])[:200], label)
        if self.style.get("html") == "1":
            label = html_text(lxml.html.fragment_fromstring(f"<span>{label}</span>", create_parent=True))
        if self.element.xpath("ancestor::mxGraphModel/@math = 1"):
            label = without_latex(label)
        return "" if self.style.get("noLabel") == "1" else label.strip()

    @property
    def turn(self) -> float:
        flip = 180 * (
            self.style.get("flipH") == "1" and self.style.get("direction", "east") in ("east", "west")
        )
        return _TURNS.get(self.style.get("direction", ""), 0) + flip + _number(self.style, "rotation")


def read_cells(model: Element) -> ShapeDrawing:
    return _Page(model).drawing


class _Page:
    def __init__(self, model: Element) -> None:
        self.drawing = ShapeDrawing()
        self._children: dict[str | None, list[_Cell]] = defaultdict(list)
        self._targets: dict[str, Shape | Connector] = {}
        self._wires: list[tuple[_Cell, Point]] = []
        cells = [
            _Cell(cell, cell if cell.getparent().tag == "root" else cell.getparent())
            for cell in model.iter("mxCell")
        ]
        check_count(len(cells), 3 * MAX_SHAPES, "cells")
        self._wired = {cell.element.get(end) for cell in cells for end in ("source", "target")}
        known = {cell.holder.get("id") for cell in cells}
        for cell in cells:
            parent = cell.element.get("parent")
            self._children[parent if parent in known else None].append(cell)
        self._add_children(None, Box(0, 0, 0, 0))
        self._add_wires()

    def _add_children(self, parent: str | None, frame: Box) -> list[Shape]:
        """Positions are measured from the parent's corner. Returns the shapes that were added."""
        shapes = []
        for cell in self._children.pop(parent, []):
            identifier = cell.holder.get("id", "")
            if cell.element.get("visible") == "0":
                continue
            if cell.element.get("edge") == "1":
                self._wires.append((cell, (frame.x1, frame.y1)))
            elif cell.element.get("vertex") == "1":
                shapes += self._add_vertex(cell, identifier, frame)
            else:  # A layer.
                shapes += self._add_children(identifier, frame)
        return shapes

    def _add_vertex(self, cell: _Cell, identifier: str, parent: Box) -> list[Shape]:
        box = _box(cell, parent)
        name = cell.style.get("shape", "")
        is_folded = cell.element.get("collapsed") == "1"
        inner = [] if is_folded else self._add_children(identifier, box)
        if _BLOCK_ARROW.fullmatch(name):
            self.drawing.connectors.append(_block_arrow(cell, box, name))
            return inner
        shape = _shape(cell, box)
        is_table_cell = name in ("tableRow", "partialRectangle") and parent.width > 0
        if is_table_cell or (name in _REMARKS and identifier not in self._wired):
            shape.form = "text"
        if shape.form == "text" and not shape.text and inner:  # It only holds its members together.
            self._targets[identifier] = max(
                inner, key=lambda member: (member.form != "text", member.box.width * member.box.height)
            )
            return inner
        self.drawing.shapes.append(shape)
        self._targets[identifier] = shape
        hidden = [identifier]
        while is_folded and hidden:
            members = [member.holder.get("id", "") for member in self._children.pop(hidden.pop(), [])]
            self._targets |= dict.fromkeys(members, shape)
            hidden += members
        return [shape, *inner]

    def _add_wires(self) -> None:
        connectors = [(cell, self._connector(cell, origin)) for cell, origin in self._wires]
        self._targets |= {cell.holder.get("id"): wire for cell, wire in connectors if wire}
        for cell, wire in connectors:
            if wire:
                wire.start.target = self._targets.get(cell.element.get("source"))
                wire.finish.target = self._targets.get(cell.element.get("target"))
                self.drawing.connectors.append(wire)

    def _connector(self, cell: _Cell, origin: Point) -> Connector | None:
        """None if draw.io would not draw it either, for want of an end."""
        start = self._anchor(cell, "source", "exit", origin)
        finish = self._anchor(cell, "target", "entry", origin)
        if start is None or finish is None:
            return None
        style = cell.style
        waypoints = [_point(point, origin) for point in cell.geometry.findall("Array/mxPoint")]
        is_square = style.get("edgeStyle", "none") != "none" and style.get("noEdgeStyle") != "1"
        first, *bends, last = route(start, waypoints, finish, is_square)
        is_link = style.get("shape") == "link"
        labels = [cell.label, *(child.label for child in self._children.pop(cell.holder.get("id", ""), []))]
        signs = [label for label in labels if SIGN.fullmatch(label)]
        is_minus = any("+" not in sign for sign in signs)
        return Connector(
            End(first, not _NOT_A_HEAD.fullmatch(style.get("startArrow") or "none")),
            End(last, not is_link and not _NOT_A_HEAD.fullmatch(style.get("endArrow", "classic") or "none")),
            tuple(bends),
            " ".join(label for label in labels if label and label not in signs),
            -1 if is_minus else 1,
        )

    def _anchor(self, cell: _Cell, end: str, pin: str, origin: Point) -> Anchor | None:
        target = self._targets.get(cell.element.get(end))
        if isinstance(target, Shape):
            box = target.box
            if f"{pin}X" not in cell.style:
                return box, None
            shares = _number(cell.style, f"{pin}X"), _number(cell.style, f"{pin}Y")
            x, y = turned(shares, (0.5, 0.5), 0 if target.role else round(target.turn / 90) * 90)
            return box, (box.x1 + x * box.width, box.y1 + y * box.height)
        point = cell.geometry.find(f"mxPoint[@as='{end}Point']")
        if point is not None:
            return None, _point(point, origin)
        other = next(
            (wire for wire, _ in self._wires if wire.holder.get("id") == cell.element.get(end)), None
        )
        joined = other and self._targets.get(other.element.get("source"))
        return (None, joined.box.center) if isinstance(joined, Shape) else None


def _shape(cell: _Cell, box: Box) -> Shape:
    style = cell.style
    name = style.get("shape", "")
    role = style.get("role") if style.get("role") in get_args(Role) else None
    form = cast(Form, next((form for form, names in _FORMS.items() if names.fullmatch(name)), "box"))
    stroke = style.get("strokeColor", "none" if form == "text" or name == "group" else "")
    fill = style.get("fillColor", "none" if form == "text" or name == "group" else "")
    if name in ("", "text", "group", "rect"):
        form = "text" if stroke == "none" and fill in ("none", "#FFFFFF", "#ffffff") else "box"
    kind = style.get("kind") if role and style.get("kind") in get_args(ComponentKind) else None
    kind = kind or next((kind for kind, names in _KINDS.items() if names.fullmatch(name)), None)
    places = style.get("verticalLabelPosition", "middle"), style.get("labelPosition", "center")
    is_beside = form != "text" and (places != ("middle", "center") or name == "image")
    if round(_number(style, "rotation") / 90) % 2:
        box = Box.around(box.center, box.height, box.width)
    return Shape(
        box,
        form,
        text="" if is_beside else cell.label,
        caption=cell.label if is_beside else "",
        kind=cast(ComponentKind | None, kind),
        turn=cell.turn,
        role=cast(Role | None, role),
        stated={
            key: text
            for key, text in cell.holder.items()
            if role and key in ("name", "text", "caption", "gain")
        },
    )


def _block_arrow(cell: _Cell, box: Box, name: str) -> Connector:
    x, y = box.center
    reach = (box.height if cell.style.get("direction") in ("north", "south") else box.width) / 2
    tail = turned((x - reach, y), box.center, cell.turn)
    tip = turned((x + reach, y), box.center, cell.turn)
    return block_arrow(tail, tip, cell.label, is_two_way="double" in name or "twoWay" in name)


def _box(cell: _Cell, parent: Box) -> Box:
    x, y, width, height = (_number(cell.geometry, name) for name in ("x", "y", "width", "height"))
    if cell.geometry.get("relative") == "1":
        offset = cell.geometry.find("mxPoint[@as='offset']")
        corner = x * parent.width, y * parent.height
        x, y = corner if offset is None else _point(offset, corner)
    return Box.bounding([(x, y), (x + (width or 1), y + (height or 1))]).moved(parent.x1, parent.y1)


def _point(point: Element, origin: Point) -> Point:
    return origin[0] + _number(point, "x"), origin[1] + _number(point, "y")


def _number(settings: Element, name: str) -> float:
    """draw.io itself writes `NaN`, `undefined` and `null` at times, and reads them as 0."""
    text = settings.get(name, "0")
    try:
        number = float(text)
    except ValueError:
        if text not in ("", "undefined", "null", "none"):
            raise UserError(f"{name}={text!r:.40} is not a number") from None
        return 0
    return number if math.isfinite(number) else 0
