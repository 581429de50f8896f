"""Colours, type and sizes. Lengths are points."""

import textwrap
from functools import cache, lru_cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.textpath import text_to_path

from ..contract import Node, Relation

PITCH = 10.0
"""Spacing of the grid that nodes and wires sit on."""
ARROW_LENGTH = 7.5
ARROW_WIDTH = 6.5
WIRE_WIDTH = 1.1
CORNER_RADIUS = 4.0
HEXAGON_TIP = 12.0
CYLINDER_RIM = 4.5
LINE_SPACING = 1.25

INK = "#1f2630"
FILL_AND_OUTLINE = {
    "input": ("#f1f3f5", "#59626e"),
    "operation": ("#e3eefa", "#2f5f94"),
    "decision": ("#fff3d1", "#96700f"),
    "state": ("#ece6f7", "#62499a"),
    "output": ("#e1f3e6", "#2b7346"),
}
WIRE_COLOURS = {"flow": "#2b333e", "init": "#2b333e", "update": "#b4480b"}
BOUNDARY_FILL, BOUNDARY_OUTLINE = "#f7f8fa", "#aab2bd"


class Font(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False


class TextLine(NamedTuple):
    text: str
    font: Font


LABEL = Font(10)
CAPTION = Font(9)
TITLE = Font(9, "#59626e", bold=True)
MARKS = {
    "frozen": TextLine("❄ frozen", Font(8, "#17699c")),
    "trainable": TextLine("∇ trainable", Font(8, WIRE_COLOURS["update"])),
}
_FALLBACK_FAMILIES = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei")


@cache
def font_properties(font: Font) -> font_manager.FontProperties:
    """DejaVu Sans ships with Matplotlib, so a figure is laid out alike on every machine."""
    installed = set(font_manager.get_font_names())
    families = ["DejaVu Sans", *[name for name in _FALLBACK_FAMILIES if name in installed][:1], "sans-serif"]
    return font_manager.FontProperties(
        family=families, size=font.size, weight="bold" if font.bold else "normal"
    )


def outline_width(node: Node) -> float:
    return 1.7 if node.type == "output" else 1.0


def wrap(text: str, font: Font, columns: int) -> tuple[TextLine, ...]:
    """As few lines as `columns` allows, of about equal length. Only very long words are broken."""
    shortest = min(max(map(len, text.split()), default=1), 2 * columns)
    options = [
        textwrap.wrap(text, width, break_on_hyphens=False)
        for width in range(shortest, max(shortest, columns) + 1)
    ]
    return tuple(TextLine(line, font) for line in min(options, key=len))


def node_lines(node: Node) -> tuple[TextLine, ...]:
    return wrap(node.label, LABEL, 17) + ((MARKS[node.mark],) if node.mark else ())


def caption_lines(edge: Relation) -> tuple[TextLine, ...]:
    return wrap(edge.caption, CAPTION._replace(colour=WIRE_COLOURS[edge.kind]), 15)


def title_lines(owner: str) -> tuple[TextLine, ...]:
    return (TextLine(owner, TITLE),)


@lru_cache(4096)
def text_size(lines: tuple[TextLine, ...]) -> tuple[float, float]:
    widths = [
        text_to_path.get_text_width_height_descent(line.text, font_properties(line.font), ismath=False)[0]
        for line in lines
    ]
    return max(widths, default=0), sum(line.font.size for line in lines) * LINE_SPACING


def node_size(node: Node) -> tuple[float, float]:
    width, height = text_size(node_lines(node))
    side = {"decision": HEXAGON_TIP + 7, "input": 14, "output": 14}.get(node.type, 10)
    rims = 3 * CYLINDER_RIM if node.type == "state" else 0
    return max(width + 2 * side, 68), max(height + 11 + rims, 36)
