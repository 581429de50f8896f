"""The size, outline and icon of each kind of block."""

import math

from ..diagram import Box, Point
from .canvas import Canvas
from .look import DEEPS, Look
from .paths import ellipse, rectangle
from .plan import Block
from .text import Lettering, typeset

# Outlines of blocks that face right, in a square from -1 to 1.
_POLYGONS = {
    "triangle": [(-1, -1), (1, 0), (-1, 1)],
    "adc": [(-1, 0), (-0.45, -1), (1, -1), (1, 1), (-0.45, 1)],
    "dac": [(-1, -1), (0.45, -1), (1, 0), (0.45, 1), (-1, 1)],
    "mux": [(-1, -1), (1, -0.7), (1, 0.7), (-1, 1)],
}
_TEXT_SHIFT = {"triangle": -0.36, "adc": 0.14, "dac": -0.14}
DIRECTED = (*_POLYGONS, "switch")
"""Shapes whose input is at the back and whose output is at the front."""


def _wave(y: float, height: float) -> list[Point]:
    return [(0.65 * (i / 8 - 1), y - height * math.sin(i * math.pi / 8)) for i in range(17)]


_WAVES = [_wave(y, 0.13) for y in (-0.45, 0, 0.45)]
_STRIKES = [[(-0.15, y + 0.17), (0.15, y - 0.17)] for y in (-0.45, 0, 0.45)]
_CROSS = [[(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]]
ICONS: dict[str, list[list[Point]]] = {
    "plus": [[(-0.55, 0), (0.55, 0)], [(0, -0.55), (0, 0.55)]],
    "times": [[(x * 0.55, y * 0.55) for x, y in stroke] for stroke in _CROSS],
    "cross": _CROSS,
    "quarters": [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]],
    "sigma": [[(0.35, -0.5), (-0.35, -0.5), (0.1, 0), (-0.35, 0.5), (0.35, 0.5)]],
    "sine": [_wave(0, 0.35)],
    "lowpass": [*_WAVES, *_STRIKES[:2]],
    "bandpass": [*_WAVES, *_STRIKES[::2]],
    "slope": [[(-0.7, -0.4), (0.1, -0.4), (0.65, 0.5)]],
    "step": [[(-0.6, 0.5), (0, 0.5), (0, -0.5), (0.6, -0.5)]],
    "stairs": [[(0.35 * ((i + 1) // 2) - 0.7, 0.55 - 0.37 * (i // 2)) for i in range(8)]],
    "saturation": [[(-0.75, 0.5), (-0.35, 0.5), (0.35, -0.5), (0.75, -0.5)], [(0, -0.75), (0, 0.75)]],
    "ramp": [[(-0.7, 0.4), (0, -0.4), (0, 0.4), (0.7, -0.4), (0.7, 0.4)]],
    "pulses": [[(0.4 * (i // 2) - 0.8, 0.4 if (i + 1) // 2 % 2 == 0 else -0.4) for i in range(10)]],
    "switch": [[(-1, 0), (-0.45, 0), (0.4, -0.6)], [(0.45, 0), (1, 0)]],
    "antenna": [[(0, 1), (0, -1)], [(0, 0.1), (-1, -1), (1, -1), (0, 0.1)]],
    "rc": [
        [(-0.8, -0.6), (0.8, -0.6)],
        [(0, -0.6), (0, -0.45), (0.2, -0.35), (-0.2, -0.2), (0.2, -0.05), (0, 0.05), (0, 0.25)],
        [(-0.3, 0.25), (0.3, 0.25)],
        [(-0.3, 0.45), (0.3, 0.45)],
        [(0, 0.45), (0, 0.75)],
    ],
}


def label_of(markup: str, look: Look, size: float = 1.0) -> Lettering:
    return typeset(markup, look.face, look.math_face, size)


def natural_size(block: Block, look: Look) -> tuple[float, float]:
    label = label_of(block.text, look)
    width, height = label.width + 2 * look.padding, label.height + 1.4 * look.padding
    match block.shape:
        case "terminal":
            return label.width + 0.6, label.height + 0.4
        case "circle":
            side = max(look.node_size * (1.3 if block.icon == "sine" else 1), label.width + 0.7)
            return side, side
        case "ellipse":
            return 1.3 * width, max(1.3 * height, 2.4)
        case "antenna" | "switch":
            return 2.0, 2.2
        case "triangle":
            side = max(2.4, 0.7 * look.block_height, 1.25 * label.width + 1.3)
            return side, side
        case "adc" | "dac":
            if block.facing[0]:
                return max(3.4, 1.2 * width + 0.4), max(2.4, height)
            return max(2.6, width), max(3.0, 1.5 * height)
        case "mux":
            return (max(1.6, label.width + 0.5), 3.6) if block.facing[0] else (max(3.6, width), 2.0)
    return max(width, 0.9 * look.block_height, 2.4), max(height, look.block_height)


def outline(block: Block, box: Box, look: Look) -> list[Point]:
    if block.shape in ("circle", "ellipse"):
        return ellipse(box)
    if block.shape in _POLYGONS:
        return [_place(point, box, block) for point in _POLYGONS[block.shape]]
    return rectangle(box, look.corner if block.shape == "rect" else 0)


def draw_block(canvas: Canvas, block: Block, box: Box, look: Look, fill: str) -> None:
    if block.shape in ("antenna", "switch"):
        for stroke in ICONS[block.shape]:
            points = [_place(point, box, block if block.shape == "switch" else None) for point in stroke]
            canvas.line(points, look.ink, look.wire_width)
        return
    ink = "white" if fill in DEEPS and not block.is_terminal else look.ink
    if not block.is_terminal:
        edge = outline(block, box, look)
        if look.shadow and block.shape == "rect":
            canvas.underlay([(x + 0.22, y + 0.22) for x, y in edge], "#808080")
        canvas.polygon(edge, fill, look.ink, look.outline_width)
    center = _place((_TEXT_SHIFT.get(block.shape, 0), 0), box, block)
    if block.text:
        canvas.text(label_of(block.text, look), center, ink)
    if block.icon:
        side = min(box.width, box.height) * (0.55 if block.shape == "triangle" else 1)
        draw_icon(canvas, block.icon, Box.around(center, side, side), ink, look.wire_width)


def draw_icon(canvas: Canvas, icon: str, box: Box, colour: str, width: float) -> None:
    for stroke in ICONS[icon]:
        canvas.line([_place(point, box, None) for point in stroke], colour, width)


def _place(point: Point, box: Box, turned_as: Block | None) -> Point:
    (u, v), (dx, dy), (x, y) = point, turned_as.facing if turned_as else (1, 0), box.center
    return x + (u * dx + v * abs(dy)) * box.width / 2, y + (u * dy + v * abs(dx)) * box.height / 2
