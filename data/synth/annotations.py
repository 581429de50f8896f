"""Everything on the page that is neither block nor wire: captions, signs, labels, frames and waveforms."""

import math
from collections.abc import Iterable
from random import Random

from ..diagram import Box, Point
from .canvas import Canvas, Space
from .layout import CAPTION_SIZE, Lattice
from .look import INKS, PASTELS, Look
from .parts import NOTES, SIGNALS
from .paths import beside, rectangle, shortened, towards
from .plan import Block, Plan
from .shapes import draw_icon, label_of
from .text import Lettering
from .wires import BUS_WIDTH, Wire, longest_stretch


class Annotator:
    """Writes wherever the blocks and wires leave room."""

    def __init__(self, canvas: Canvas, layout: Lattice, wires: list[Wire], look: Look, rng: Random) -> None:
        self._canvas, self._layout, self._wires, self._look, self._rng = canvas, layout, wires, look, rng
        self._space = Space(layout.extent.grown(10))
        self._wire_width = BUS_WIDTH if look.buses else look.wire_width
        for box in layout.boxes.values():
            self._space.take_box(box)
        for wire in wires:
            self._space.take_path(wire.path, self._wire_width)

    def caption(self, block: Block) -> bool:
        """Write a block's caption, and say whether there was room for it."""
        label, box = label_of(block.caption, self._look, CAPTION_SIZE), self._layout.boxes[block]
        (x, y), shift = box.center, label.width / 2 + 0.5
        rows = [box.y1 - 0.25 - label.height / 2, box.y2 + 0.25 + label.height / 2]
        rows = rows if self._look.captions_above else rows[::-1]
        spots = [(x + dx, row) for dx in (0, shift, -shift) for row in rows]
        return self._write(label, [*spots, (box.x2 + shift, y), (box.x1 - shift, y)])

    def signs(self) -> None:
        """Signs change the system's meaning, so they are written even where it is tight."""
        show_plus = self._rng.random() < 0.5
        for wire in self._wires:
            if sign := wire.link.sign or ("+" if show_plus and wire.link.target.role == "Sum" else ""):
                label, offset = label_of(sign, self._look, 0.9), 0.5 + self._look.head_width / 2
                back = shortened(wire.path, 0.6)[-1]
                spots = [beside(back, wire.path[-1], side * offset) for side in (-1, 1)]
                spot = next((s for s in spots if self._space.is_free(Box.around(s, 0.6, 0.6))), spots[0])
                self._canvas.text(label, spot, self._look.ink)
                self._space.take_box(Box.around(spot, 0.9, 0.9))

    def wire_labels(self) -> None:
        rng, look = self._rng, self._look
        touching, slashes = rng.random() < 0.35 * look.clutter, rng.random() < 0.3 * look.clutter
        for wire in self._wires:
            start, end = longest_stretch(wire.path)
            span, text = math.dist(start, end), wire.link.label
            middle = towards(start, end, span * (0.45 if text else rng.uniform(0.3, 0.55)))
            if not text and slashes and span > 2 and rng.random() < 0.5:
                x, y = middle
                self._canvas.line([(x - 0.3, y + 0.4), (x + 0.3, y - 0.4)], look.ink, look.wire_width)
                text = rng.choice(("4", "8", "12", "16", "N"))
            elif not text and rng.random() < 0.4 * look.clutter:
                text = rng.choice(SIGNALS)
            if text:
                label = label_of(text, look, 0.85)
                dx, dy = (0, 1) if abs(start[0] - end[0]) > abs(start[1] - end[1]) else (-1, 0)
                reach = (label.height if dy else label.width) / 2 + self._wire_width / 2 + 0.22
                sides = (1, -1) if wire.link.lane > 0 else (-1, 1)
                spots = [(middle[0] + side * dx * reach, middle[1] + side * dy * reach) for side in sides]
                self._write(label, spots, nudge_to=middle if touching else None)

    def frames(self, plan: Plan) -> None:
        """Dashed or shaded groups around some neighbouring blocks."""
        rng, look, layout, start = self._rng, self._look, self._layout, 0
        (cols, rows), shaded = plan.extent, rng.random() < 0.35
        for _ in range(3):
            if start >= cols - 1 or rng.random() >= 0.45 * look.clutter:
                return
            left, top = rng.randrange(start, cols - 1), rng.choice((0, rng.randrange(rows)))
            right, bottom = min(cols - 1, left + rng.randint(1, 4)), rng.randint(top, rows - 1)
            inside = [b for b in plan.components if left <= b.col <= right and top <= b.row <= bottom]
            if len(inside) < 2:
                continue
            xs = [edge for b in inside for col, _ in b.cells for edge in layout.x.cells[col]]
            ys = [edge for b in inside for _, row in b.cells for edge in layout.y.cells[row]]
            box, start = Box(min(xs), min(ys), max(xs), max(ys)).grown(0.55), right + 1
            edge = rectangle(box, rng.choice((0, 0, 0.8)))
            if shaded:
                self._canvas.underlay(edge, rng.choice(PASTELS))
            if not shaded or rng.random() < 0.5:
                dash = rng.choice(((0.5, 0.3), (0.3, 0.2), (0.12, 0.2), (0.9, 0.35)))
                colour = rng.choice((look.ink, look.ink, rng.choice(INKS)))
                self._canvas.line([*edge, edge[0]], colour, look.wire_width * rng.uniform(0.6, 1.1), dash)
            self._space.take_path([*edge, edge[0]], 0.1)
            self._write(
                label_of(rng.choice(NOTES), look), [(box.center[0], y) for y in (box.y1 - 0.9, box.y2 + 0.9)]
            )

    def strays(self) -> None:
        """Notes and little waveforms, which look like components but are not."""
        rng, look, extent = self._rng, self._look, self._layout.extent
        for _ in range(round(rng.uniform(0, 6) * look.clutter)):
            spot = rng.uniform(0, extent.x2), rng.uniform(0, extent.y2)
            colour, box = rng.choice((look.ink, look.ink, rng.choice(INKS))), Box.around(spot, 3.2, 1.8)
            if rng.random() < 0.6:
                self._write(label_of(rng.choice(NOTES + SIGNALS), look), [spot], colour)
            elif self._space.is_free(box.grown(0.3)):
                draw_icon(self._canvas, rng.choice(("sine", "pulses", "ramp")), box, colour, look.wire_width)
                self._space.take_box(box)

    def title(self, title: str) -> None:
        rng, look, extent = self._rng, self._look, self._canvas.extent()
        if rng.random() < 0.08 * look.clutter:
            extent = extent.grown(1.0)
            self._canvas.polygon(rectangle(extent), None, look.ink, 0.06)
        if rng.random() < 0.4 * look.clutter:
            text = rng.choice((f"Fig. {rng.randint(1, 12)}. {title}.", title, "(a)", "(b)"))
            self._canvas.text(label_of(text, look, 1.1), (extent.center[0], extent.y2 + 1.6), look.ink)

    def _write(
        self,
        label: Lettering,
        spots: Iterable[Point],
        colour: str | None = None,
        nudge_to: Point | None = None,
    ) -> bool:
        for spot in spots:
            box = Box.around(spot, label.width + 0.2, label.height)
            if self._space.is_free(box):
                self._canvas.text(
                    label, towards(spot, nudge_to, 0.33) if nudge_to else spot, colour or self._look.ink
                )
                self._space.take_box(box)
                return True
        return False
