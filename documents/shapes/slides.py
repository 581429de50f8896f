"""The shapes and connectors of a PowerPoint slide."""

import math
import re
from collections.abc import Iterator

import numpy as np

from ...data.diagram import Box, ComponentKind, Point
from ..markup import Element, local_name
from ..spelling import exponent, fraction, index
from .drawing import Connector, End, Form, Shape, ShapeDrawing, block_arrow

EMU_PER_PIXEL = 9525

_FORMS: dict[str, Form] = {
    "ellipse": "ellipse",
    "flowChartConnector": "ellipse",
    "flowChartOr": "ellipse",
    "flowChartSummingJunction": "ellipse",
    "triangle": "triangle",
    "flowChartExtract": "triangle",
    "diamond": "diamond",
    "flowChartDecision": "diamond",
}
_KINDS: dict[str, ComponentKind] = {"flowChartOr": "sum", "flowChartSummingJunction": "sum"}
_REMARK = re.compile(r".*(Callout\d?|Brace|Bracket)")
# A block arrow's tail and tip, in shares of its box.
_ARROWS = {
    "rightArrow": ((0, 0.5), (1, 0.5)),
    "notchedRightArrow": ((0, 0.5), (1, 0.5)),
    "stripedRightArrow": ((0, 0.5), (1, 0.5)),
    "leftRightArrow": ((0, 0.5), (1, 0.5)),
    "leftArrow": ((1, 0.5), (0, 0.5)),
    "downArrow": ((0.5, 0), (0.5, 1)),
    "upDownArrow": ((0.5, 0), (0.5, 1)),
    "upArrow": ((0.5, 1), (0.5, 0)),
}


def read_shapes(tree: Element) -> tuple[ShapeDrawing, dict[Shape, Element]]:
    """The drawing in a slide's `spTree`, and which of its shapes are pictures."""
    drawing = ShapeDrawing()
    pictures = {}
    by_id: dict[str, Shape] = {}
    glued: list[tuple[End, Element]] = []
    for element, matrix in _placed_elements(tree, np.diag([1 / EMU_PER_PIXEL, 1 / EMU_PER_PIXEL, 1])):
        connector = _connector(element, matrix)
        if connector:
            drawing.connectors.append(connector)
            glued.append((connector.start, element.find(".//{*}stCxn")))
            glued.append((connector.finish, element.find(".//{*}endCxn")))
            continue
        shape = _shape(element, matrix)
        drawing.shapes.append(shape)
        by_id[element.find(".//{*}cNvPr").get("id")] = shape
        if local_name(element) == "pic":
            pictures[shape] = element
    for end, link in glued:
        end.target = None if link is None else by_id.get(link.get("id"))
    return drawing, pictures


def _placed_elements(group: Element, outer: np.ndarray) -> Iterator[tuple[Element, np.ndarray]]:
    """Each visible shape, with the matrix that takes the unit square to its place on the slide."""
    for element in group:
        if local_name(element) == "AlternateContent":  # As around a shape with an equation.
            yield from _placed_elements(element[0], outer)
            continue
        frame = next((found for path in ("{*}xfrm", "*/{*}xfrm") for found in element.findall(path)), None)
        properties = element.find(".//{*}cNvPr")
        if properties is None or properties.get("hidden") in ("1", "true"):
            continue
        if local_name(element) == "grpSp":
            has_own_units = frame is not None and min(_pair(frame, "chExt")) > 0
            inner = (
                _matrix(frame) @ np.linalg.inv(_stretch(frame, "chOff", "chExt"))
                if has_own_units
                else np.eye(3)
            )
            yield from _placed_elements(element, outer @ inner)
        elif frame is not None:  # A placeholder without one is the slide's title or body.
            yield element, outer @ _matrix(frame)


def _pair(frame: Element, name: str) -> Point:
    found = frame.find(f"{{*}}{name}")
    if found is None:
        return 0, 0
    return float(found.get("x", found.get("cx", 0))), float(found.get("y", found.get("cy", 0)))


def _stretch(frame: Element, corner: str, size: str) -> np.ndarray:
    x, y = _pair(frame, corner)
    width, height = _pair(frame, size)
    return np.array([[width, 0, x], [0, height, y], [0, 0, 1]])


def _matrix(frame: Element) -> np.ndarray:
    """A shape is flipped, and then turned about its centre."""
    angle = math.radians(float(frame.get("rot", 0)) / 60_000)
    flips = [-1 if frame.get(name) in ("1", "true") else 1 for name in ("flipH", "flipV")]
    stretch = _stretch(frame, "off", "ext")
    turn = np.eye(3)
    turn[:2, :2] = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]) * flips
    center = (stretch @ [0.5, 0.5, 1])[:2]
    turn[:2, 2] = center - turn[:2, :2] @ center
    return turn @ stretch


def _mapped(points: list[Point] | tuple[Point, ...], matrix: np.ndarray) -> list[Point]:
    return [(x, y) for x, y, _ in (np.array([(*point, 1) for point in points]) @ matrix.T).tolist()]


def _preset(element: Element) -> str:
    geometry = element.find("{*}spPr/{*}prstGeom")
    return "" if geometry is None else geometry.get("prst", "")


def _connector(element: Element, matrix: np.ndarray) -> Connector | None:
    preset = _preset(element)
    if preset in _ARROWS:
        tail, tip = _mapped(_ARROWS[preset], matrix)
        return block_arrow(tail, tip, _text(element), is_two_way=preset in ("leftRightArrow", "upDownArrow"))
    path = element.find("{*}spPr/{*}custGeom//{*}path")
    if path is not None and path.find("{*}close") is None and len(path.findall(".//{*}pt")) > 1:
        width, height = (float(path.get(side, 0)) or 1 for side in "wh")
        shares = [
            (float(point.get("x")) / width, float(point.get("y")) / height) for point in path.iter("{*}pt")
        ]
    elif local_name(element) == "cxnSp" or re.fullmatch(r"line|(straight|bent|curved)Connector\d", preset):
        shares = _connector_shares(element, preset)
    else:
        return None
    first, *bends, last = _mapped(shares, matrix)
    return Connector(
        End(first, _has_head(element, "headEnd")), End(last, _has_head(element, "tailEnd")), tuple(bends)
    )


def _connector_shares(element: Element, preset: str) -> list[Point]:
    """The corners of a connector of so many pieces, in shares of its box."""
    handles = {
        guide.get("name"): guide.get("fmla", "").removeprefix("val ") for guide in element.iter("{*}gd")
    }
    a, b, c = (float(handles.get(f"adj{number}", 50_000)) / 100_000 for number in (1, 2, 3))
    bends: dict[str, list[Point]] = {
        "2": [(1, 0)],
        "3": [(a, 0), (a, 1)],
        "4": [(a, 0), (a, b), (1, b)],
        "5": [(a, 0), (a, b), (c, b), (c, 1)],
    }
    return [(0, 0), *bends.get(preset[-1:], []), (1, 1)]


def _has_head(element: Element, end: str) -> bool:
    mark = element.find(f"{{*}}spPr/{{*}}ln/{{*}}{end}")
    return mark is not None and mark.get("type") in ("triangle", "stealth", "arrow")


def _shape(element: Element, matrix: np.ndarray) -> Shape:
    preset = _preset(element)
    box = Box.bounding(_mapped([(0, 0), (1, 0), (1, 1), (0, 1)], matrix))
    is_drawn = local_name(element) != "sp" or (_is_drawn(element) and not _REMARK.fullmatch(preset))
    (x1, y1), (x2, y2) = _mapped([(0.5, 1), (0.5, 0)], matrix)  # An unturned triangle points up.
    return Shape(
        box,
        _FORMS.get(preset, "box") if is_drawn else "text",
        text=_text(element),
        kind=_KINDS.get(preset),
        turn=math.degrees(math.atan2(y2 - y1, x2 - x1)),
    )


def _is_drawn(element: Element) -> bool:
    """Whether it has a fill or an outline, of its own or from the theme."""
    for path, reference in ("{*}spPr", "fillRef"), ("{*}spPr/{*}ln", "lnRef"):
        fills = [
            local_name(child) for child in element.findall(f"{path}/*") if local_name(child).endswith("Fill")
        ]
        themed = element.find(f"{{*}}style/{{*}}{reference}")
        if fills[0] != "noFill" if fills else themed is not None and themed.get("idx") != "0":
            return True
    return False


def _text(element: Element) -> str:
    return "\n".join(_spelt(paragraph) for paragraph in element.findall("{*}txBody/{*}p")).strip()


def _spelt(element: Element) -> str:
    """A paragraph or a part of one, which may be an equation."""
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name == "br":
        return "\n"
    parts = {local_name(child): _spelt(child) for child in element} if name == "f" else {}
    if parts:
        return fraction(parts.get("num", ""), parts.get("den", ""))
    text = "".join(map(_spelt, element))
    look = element.find("{*}rPr") if name == "r" else None
    shift = 0 if look is None else float(look.get("baseline", "0").rstrip("%"))
    if name == "sub" or shift < 0:
        return index(text)
    if name == "sup" or shift > 0:
        return exponent(text)
    return f"({text})" if name == "d" else text
