"""A plain picture of a drawing. Its own program would add colours and icons, which we cannot."""

import textwrap
from html import escape

from PIL import Image

from ...data.diagram import Box, Point
from ..rendering import render_svg
from ..spelling import plain
from .drawing import Connector, Shape, ShapeDrawing, turned

_FONT_SIZE = 12
_LETTER_WIDTH = 6.2
_HEAD = (
    '<marker id="head" viewBox="0 -4 10 8" refX="10" markerWidth="8" markerHeight="8" '
    'orient="auto-start-reverse"><path d="M0 -4L10 0L0 4z"/></marker>'
)


def sketch(drawing: ShapeDrawing, frames: list[Box], view: Box, size: tuple[int, int]) -> Image.Image:
    """`view` is the part of the drawing that fills a picture of `size`."""
    lines = [*map(_outline, drawing.shapes), *map(_wire, drawing.connectors)]
    labels = [_shape_label(shape, shape.box in frames) for shape in drawing.shapes]
    labels += map(_wire_label, drawing.connectors)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="{view.x1} {view.y1} {view.width} {view.height}">{_HEAD}'
        f'<g fill="none" stroke="black" stroke-width="1.2">{"".join(lines)}</g>'
        f'<g font-size="{_FONT_SIZE}" text-anchor="middle">{"".join(labels)}</g></svg>'
    )
    return render_svg(svg, background="white").convert("RGB")


def _outline(shape: Shape) -> str:
    x1, y1, x2, y2 = box = shape.box
    x, y = box.center
    if shape.form == "text":
        return ""
    if shape.form == "dot":
        return f'<circle cx="{x}" cy="{y}" r="3" fill="black"/>'
    if shape.form == "ellipse":
        return f'<ellipse cx="{x}" cy="{y}" rx="{box.width / 2}" ry="{box.height / 2}"/>'
    corners = [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
    if shape.form == "diamond":
        corners = [(x, y1), (x2, y), (x, y2), (x1, y)]
    elif shape.form == "triangle":
        unit = [turned(corner, (0, 0), round(shape.turn / 90) * 90) for corner in ((-1, -1), (1, 0), (-1, 1))]
        corners = [(x + dx * box.width / 2, y + dy * box.height / 2) for dx, dy in unit]
    return f'<polygon points="{_points(corners)}"/>'


def _wire(connector: Connector) -> str:
    ends = zip(("start", "end"), connector.ends, strict=True)
    heads = " ".join(f'marker-{name}="url(#head)"' for name, end in ends if end.has_head)
    return f'<polyline points="{_points(list(dict.fromkeys(connector.route)))}" {heads}/>'


def _shape_label(shape: Shape, is_frame: bool) -> str:
    box = shape.box
    x, y = box.center
    text = shape.text or {"sum": "+", "product": "×"}.get(shape.kind or "", "")
    label = _text(text, (x, box.y1 + _FONT_SIZE if is_frame else y), max(box.width, 60))
    return label + _text(shape.caption, (x, box.y2 + _FONT_SIZE), max(box.width, 120))


def _wire_label(connector: Connector) -> str:
    route = connector.route
    middle = (len(route) - 1) // 2
    x, y = Box.bounding(route[middle : middle + 2]).center
    return _text(connector.label, (x, y - 0.7 * _FONT_SIZE), 160)


def _text(text: str, center: Point, width: float) -> str:
    lines = textwrap.wrap(plain(text), round(width / _LETTER_WIDTH), break_long_words=False, max_lines=12)
    top = center[1] + _FONT_SIZE * (0.35 - 0.55 * (len(lines) - 1))
    return "".join(
        f'<text x="{center[0]}" y="{top + 1.1 * _FONT_SIZE * row}">{escape(line)}</text>'
        for row, line in enumerate(lines)
    )


def _points(points: list[Point]) -> str:
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
