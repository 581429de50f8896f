"""A page as its file holds it, before anything is known of what its shapes mean."""

import math
from dataclasses import dataclass, field
from typing import Literal

from ...data.diagram import Box, ComponentKind, Point

Form = Literal["box", "ellipse", "triangle", "diamond", "text", "dot"]
Role = Literal["component", "group", "port"]


@dataclass(eq=False)
class Shape:
    box: Box
    form: Form = "box"
    text: str = ""
    caption: str = ""
    """Its label, if that stands outside it."""
    kind: ComponentKind | None = None
    """Where the shape itself says so, as a crossed circle does."""
    turn: float = 0
    """Degrees clockwise from pointing right."""
    role: Role | None = None
    """Only our own exports state it."""
    stated: dict[str, str] = field(default_factory=dict)
    """The component's fields, as our own exports state them."""


@dataclass(eq=False)
class End:
    point: Point
    has_head: bool = False
    target: "Shape | Connector | None" = None


@dataclass(eq=False)
class Connector:
    start: End
    finish: End
    bends: tuple[Point, ...] = ()
    label: str = ""
    sign: int = 1

    @property
    def ends(self) -> tuple[End, End]:
        return self.start, self.finish

    @property
    def route(self) -> tuple[Point, ...]:
        return self.start.point, *self.bends, self.finish.point


@dataclass
class ShapeDrawing:
    """Lengths are in pixels at 100% zoom, where text is about 12 high."""

    shapes: list[Shape] = field(default_factory=list)
    connectors: list[Connector] = field(default_factory=list)

    @property
    def bounds(self) -> Box:
        corners = [corner for shape in self.shapes for corner in (shape.box[:2], shape.box[2:])]
        return Box.bounding(
            [*corners, *(point for wire in self.connectors for point in wire.route)] or [(0, 0)]
        )


def turned(point: Point, center: Point, degrees: float) -> Point:
    """Clockwise, as y points down."""
    angle = math.radians(degrees)
    dx = point[0] - center[0]
    dy = point[1] - center[1]
    return (
        center[0] + dx * math.cos(angle) - dy * math.sin(angle),
        center[1] + dx * math.sin(angle) + dy * math.cos(angle),
    )


def block_arrow(tail: Point, tip: Point, label: str, is_two_way: bool) -> Connector:
    return Connector(End(tail, is_two_way), End(tip, True), label=label)
