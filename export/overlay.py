"""A diagram's boxes, names, wires, signs and ports drawn on its picture."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from statistics import median

from PIL import Image, ImageDraw, ImageFont

from ..analysis.confidence import SURE_SIGN, is_below, is_misread
from ..data.diagram import Box, Component, Diagram, Edge, Point, Port
from .wires import is_doubtful, port_points, wire_points

BOX_COLOUR = (0, 94, 184)
WIRE_COLOUR = (0, 150, 100)
DOUBTFUL_COLOUR = (230, 100, 0)

# Pillow's own font has neither Greek nor Chinese, so the usual fonts of Linux, macOS and Windows come first.
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_CHINESE_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "Arial Unicode.ttf", "msyh.ttc")
_FIRST_CHINESE = "\u2e80"
_LONGEST_TAG = 28


def draw_overlay(image: Image.Image, diagram: Diagram) -> Image.Image:
    """A faded copy of `image` under the diagram. What is doubtful is orange, and shows its confidence."""
    overlay = image.convert("RGB").point(lambda level: 128 + level * 127 / 255)
    draw = ImageDraw.Draw(overlay)
    # Marks grow with the picture, but not past what the components of a crowded one leave room for.
    sides = [math.sqrt(abs(box.width * box.height)) for box in diagram.boxes]
    span = min(max(image.size), 20 * median(sides or [math.inf]))
    line, text_size = max(2, round(span / 500)), max(10, round(span / 90))
    for component in diagram.components:
        draw.rectangle(component.box, outline=BOX_COLOUR, width=line)
    wires: list[tuple[Edge | Port, Sequence[Point]]] = [(e, wire_points(diagram, e)) for e in diagram.edges]
    wires += [(port, port_points(diagram, port, 3 * text_size)) for port in diagram.ports]
    for edge, points in sorted(wires, key=lambda wire: is_doubtful(wire[0])):
        if is_doubtful(edge):
            for dash in _dashes(points, 4 * line):
                draw.line(dash, DOUBTFUL_COLOUR, line)
            (x1, y1), (x2, y2) = max(pairwise(points), key=lambda ends: math.dist(*ends))
            middle = (x1 + x2) / 2 - 1.5 * text_size, (y1 + y2) / 2 - 2 * line
            _tag(draw, f"{edge.confidence:.0%}", middle, DOUBTFUL_COLOUR, text_size)
        else:
            draw.line(points, WIRE_COLOUR, line, joint="curve")
    for component in diagram.components:
        if component.name.strip():
            colour = DOUBTFUL_COLOUR if is_misread(component) else BOX_COLOUR
            _tag(draw, _name_tag(component), component.box[:2], colour, text_size)
    for wire, points in wires:
        _mark_wire(draw, wire, points, text_size)
    for wire, points in wires:  # last, so that no tag hides a direction
        _arrowhead(draw, points, DOUBTFUL_COLOUR if is_doubtful(wire) else WIRE_COLOUR, 5 * line)
    return overlay


def _name_tag(component: Component) -> str:
    name = replace(component, name=_short_name(component.name)).shown_name
    return f"{name} {component.text_confidence:.0%}" if is_misread(component) else name


def _mark_wire(draw: ImageDraw.ImageDraw, wire: Edge | Port, points: Sequence[Point], size: int) -> None:
    """A port's name at its outer end, and a minus or a doubtful sign by the arrowhead."""
    if isinstance(wire, Port) and wire.name.strip():
        x, y = points[0] if wire.direction == "in" else points[-1]
        _tag(draw, _short_name(wire.name), (x - size, y - size / 2), WIRE_COLOUR, size)
    sign = "-" if wire.sign < 0 else "+"
    foot = (points[-1][0] + size / 2, points[-1][1] + 1.8 * size)
    if is_below(wire, wire.sign_confidence, SURE_SIGN):
        _tag(draw, f"{sign} {wire.sign_confidence:.0%}", foot, DOUBTFUL_COLOUR, size)
    elif wire.sign < 0:
        _tag(draw, sign, foot, WIRE_COLOUR, size)


def _short_name(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_TAG else name[: _LONGEST_TAG - 1] + "…"


def _tag(draw: ImageDraw.ImageDraw, text: str, foot: Point, colour: tuple[int, ...], size: int) -> None:
    """White text on a coloured strip whose lower left corner is `foot`, or as near as fits."""
    font = _font(max(text) >= _FIRST_CHINESE, size)
    width, height = draw.textlength(text, font) + size / 2, 1.3 * size
    left = max(min(foot[0], draw.im.size[0] - width), 0)
    top = max(foot[1] - height, 0)
    strip = Box(left, top, left + width, top + height)
    draw.rectangle(strip, fill=colour)
    draw.text(strip.center, text, "white", font, anchor="mm")


@lru_cache(maxsize=32)
def _font(chinese: bool, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _CHINESE_FONTS + _FONTS if chinese else _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _dashes(points: Sequence[Point], length: float) -> list[tuple[Point, Point]]:
    dashes = []
    for (x1, y1), (x2, y2) in pairwise(points):
        pieces = 2 * int(math.dist((x1, y1), (x2, y2)) / length / 2) + 1
        cuts = [(x1 + (x2 - x1) * k / pieces, y1 + (y2 - y1) * k / pieces) for k in range(pieces + 1)]
        dashes += zip(cuts[::2], cuts[1::2], strict=True)
    return dashes


def _arrowhead(
    draw: ImageDraw.ImageDraw, points: Sequence[Point], colour: tuple[int, ...], size: int
) -> None:
    tip = points[-1]
    # A traced route can end in a kink shorter than the head, which says nothing of its direction.
    tail = next((point for point in reversed(points) if math.dist(point, tip) >= size), points[0])
    back = math.atan2(tail[1] - tip[1], tail[0] - tip[0])
    wings = [(tip[0] + size * math.cos(back + a), tip[1] + size * math.sin(back + a)) for a in (-0.45, 0.45)]
    draw.polygon([tip, *wings], fill=colour)
