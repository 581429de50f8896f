"""SVG, PDF and PNG, through Matplotlib. In the first two, text stays selectable text."""

import io
import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from ...data.diagram import Box, Point
from ..contract import Contract, Node
from . import style
from .layout import Layout
from .style import TextLine, caption_lines, title_lines

PNG_DPI = 300
# Type 42 keeps publishers' font checks happy; a fixed salt and no dates make the bytes repeatable.
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "figure",
    "pdf.fonttype": 42,
    "text.usetex": False,
}
_NO_DATES = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save_figure(figure: Figure, format: str, dpi: int = PNG_DPI) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(buffer, format=format, dpi=dpi, facecolor="white", metadata=_NO_DATES.get(format))
    return buffer.getvalue()


def paint(contract: Contract, layout: Layout) -> Figure:
    canvas = _Canvas(layout.extent)
    for owner, frame in layout.boundaries.items():
        canvas.rounded(frame, 6, fc=style.BOUNDARY_FILL, ec=style.BOUNDARY_OUTLINE, lw=0.7, ls=(0, (4, 3)))
        canvas.text(title_lines(owner), layout.titles[owner].center)
    for edge, route in layout.routes.items():
        canvas.arrow(route, style.WIRE_COLOURS[edge.kind])
    for edge, box in layout.captions.items():
        canvas.text(caption_lines(edge), box.center)
    for node in contract.nodes:
        canvas.node(node, layout.nodes[node.id])
    return canvas.figure


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


class _Canvas:
    def __init__(self, extent: Box) -> None:
        self.figure = Figure(figsize=(extent.width / 72, extent.height / 72))
        to_unit = Affine2D().translate(-extent.x1, -extent.y2).scale(1 / extent.width, -1 / extent.height)
        self.transform = to_unit + self.figure.transFigure

    def add(self, artist: Artist) -> None:
        artist.set_transform(self.transform)
        self.figure.add_artist(artist)

    def rounded(self, box: Box, radius: float, **look: Any) -> None:
        shape = BoxStyle("round", pad=0, rounding_size=radius)
        self.add(FancyBboxPatch((box.x1, box.y1), box.width, box.height, shape, **look))

    def text(self, lines: tuple[TextLine, ...], centre: Point) -> None:
        x, y = centre[0], centre[1] - sum(line.font.size for line in lines) * style.LINE_SPACING / 2
        for words, font in lines:
            properties = style.font_properties(font)
            look = {"color": font.colour, "ha": "center", "parse_math": False, "usetex": False}
            self.add(Text(x, y + 0.95 * font.size, words, fontproperties=properties, **look))
            y += font.size * style.LINE_SPACING

    def arrow(self, route: tuple[Point, ...], colour: str) -> None:
        tip = route[-1]
        x, y = neck = _towards(tip, route[-2], style.ARROW_LENGTH)
        vertices, codes = [route[0]], [Path.MOVETO]
        for before, corner, after in zip(route, route[1:], route[2:], strict=False):
            vertices += [_towards(corner, before, 3), corner, _towards(corner, after, 3)]
            codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
        wire = Path([*vertices, _towards(neck, tip, 1)], [*codes, Path.LINETO])
        self.add(PathPatch(wire, fill=False, ec=colour, lw=style.WIRE_WIDTH, snap=False))
        dx, dy = (style.ARROW_WIDTH / 2, 0) if x == tip[0] else (0, style.ARROW_WIDTH / 2)
        self.add(Polygon([tip, (x + dx, y + dy), (x - dx, y - dy)], fc=colour, lw=0))

    def node(self, node: Node, box: Box) -> None:
        fill, outline = style.FILL_AND_OUTLINE[node.type]
        look: dict[str, Any] = {"fc": fill, "ec": outline, "lw": style.outline_width(node)}
        x, y = box.center
        if node.type == "decision":
            left, right = box.x1 + style.HEXAGON_TIP, box.x2 - style.HEXAGON_TIP
            corners = [
                (box.x1, y),
                (left, box.y1),
                (right, box.y1),
                (box.x2, y),
                (right, box.y2),
                (left, box.y2),
            ]
            self.add(Polygon(corners, **look))
        elif node.type == "state":
            rim = style.CYLINDER_RIM
            top, bottom = (
                Affine2D().scale(box.width / 2, rim).translate(x, y) for y in (box.y1 + rim, box.y2 - rim)
            )
            angles = np.linspace(0, math.pi, 48)
            half = np.column_stack([np.cos(angles), np.sin(angles)])
            self.add(Polygon(np.vstack([top.transform(-half), bottom.transform(half)]), **look))
            self.add(Polygon(top.transform(half), closed=False, fill=False, **look))
            y += rim / 2
        elif node.type == "operation":
            self.rounded(box, style.CORNER_RADIUS, **look)
        else:
            self.rounded(box, min(box.height, box.width) / 2, **look)
        self.text(style.node_lines(node), (x, y))
