"""A drawing that is recorded in ems, and rasterised once its extent is known."""

from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image, ImageDraw

from ..diagram import Box, Point
from .paths import Polyline, dashes, ellipse
from .text import Lettering, glyph_mask

# Pillow does not smooth lines, so we draw larger and shrink.
OVERSAMPLING = 2


class _Stroke(NamedTuple):
    path: Polyline
    colour: str
    width: float


class _Fill(NamedTuple):
    path: Polyline
    colour: str


class _Text(NamedTuple):
    label: Lettering
    box: Box
    colour: str


@dataclass(frozen=True)
class Viewport:
    """The part of the drawing that the picture shows, and its pixels to the em."""

    window: Box
    scale: float

    @property
    def size(self) -> tuple[int, int]:
        return round(self.window.width * self.scale), round(self.window.height * self.scale)

    def point(self, point: Point) -> Point:
        return (point[0] - self.window.x1) * self.scale, (point[1] - self.window.y1) * self.scale

    def box(self, box: Box) -> Box:
        return Box(*self.point((box.x1, box.y1)), *self.point((box.x2, box.y2)))


class Canvas:
    def __init__(self) -> None:
        self._marks: list[_Stroke | _Fill | _Text] = []

    def line(
        self, path: Polyline, colour: str, width: float, dash: tuple[float, float] | None = None
    ) -> None:
        self._marks += [_Stroke(piece, colour, width) for piece in (dashes(path, *dash) if dash else [path])]

    def polygon(self, path: Polyline, fill: str | None, outline: str | None = None, width: float = 0) -> None:
        if fill:
            self._marks.append(_Fill(path, fill))
        if outline:
            self.line([*path, *path[:2]], outline, width)

    def disc(
        self, center: Point, radius: float, fill: str, outline: str | None = None, width: float = 0
    ) -> None:
        self.polygon(ellipse(Box.around(center, 2 * radius, 2 * radius), 16), fill, outline, width)

    def underlay(self, path: Polyline, fill: str) -> None:
        """Shade an area beneath all that is drawn so far."""
        self._marks.insert(0, _Fill(path, fill))

    def text(self, label: Lettering, center: Point, colour: str) -> None:
        box = Box.around(center, label.width, label.height)
        self._marks.append(_Text(label, box, colour))
        if label.is_fraction:
            self.line([(box.x1, center[1]), (box.x2, center[1])], colour, 0.06)

    def extent(self) -> Box:
        paths = (
            ((m.box.x1, m.box.y1), (m.box.x2, m.box.y2)) if isinstance(m, _Text) else m.path
            for m in self._marks
        )
        return Box.bounding(point for path in paths for point in path)

    def render(self, viewport: Viewport) -> Image.Image:
        width, height = viewport.size
        grey = all(mark.colour in ("black", "white") for mark in self._marks)
        image = Image.new("L" if grey else "RGB", (width * OVERSAMPLING, height * OVERSAMPLING), "white")
        draw, fine = ImageDraw.Draw(image), Viewport(viewport.window, viewport.scale * OVERSAMPLING)
        for mark in self._marks:
            if isinstance(mark, _Text):
                for glyph in mark.label.glyphs:
                    mask, left, top = glyph_mask(
                        glyph.font, glyph.char, max(4, round(glyph.size * fine.scale))
                    )
                    x, y = fine.point((mark.box.x1 + glyph.x, mark.box.y1 + glyph.y))
                    draw.bitmap((round(x) + left, round(y) + top), mask, mark.colour)
                continue
            points = [(int(x), int(y)) for x, y in map(fine.point, mark.path)]
            if isinstance(mark, _Fill):
                draw.polygon(points, mark.colour)
                continue
            thickness = max(2, round(mark.width * fine.scale))
            draw.line(points, mark.colour, thickness)
            if thickness > 3:
                reach = (thickness - 1) // 2
                for x, y in points[1:-1]:
                    draw.ellipse((x - reach, y - reach, x + reach, y + reach), mark.colour)
        return image.reduce(OVERSAMPLING)


class Space:
    """A coarse map of what lies where, for finding room."""

    def __init__(self, window: Box) -> None:
        self._view = Viewport(window, 6)
        self._map = Image.new("I", self._view.size)
        self._draw = ImageDraw.Draw(self._map)

    def take_box(self, box: Box, owner: int = 1) -> None:
        self._draw.rectangle(self._view.box(box), owner)

    def take_path(self, path: Polyline, width: float, owner: int = 1) -> None:
        self._draw.line([self._view.point(point) for point in path], owner, max(1, round(width * 6)))

    def is_free(self, box: Box) -> bool:
        return self._map.crop(self._view.box(box)).getbbox() is None

    def owner(self, point: Point) -> object:
        x, y = self._view.point(point)
        return self._map.getpixel((int(x), int(y)))
