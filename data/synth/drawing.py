"""Draw a plan, and read the exact labels off the drawing."""

from dataclasses import dataclass
from random import Random

from PIL import Image

from ..diagram import Box, Component, Diagram, Edge
from ..order import row_major_order, unique_names
from .annotations import Annotator
from .canvas import Canvas, Viewport
from .layout import lay_out
from .look import Look
from .plan import Block, Plan
from .router import route
from .shapes import draw_block
from .text import plain
from .wires import Wire, build_nets, draw_net

LONGEST_SIDE = 1600
SMALLEST_EM = 11


@dataclass
class Drawing:
    plan: Plan
    image: Image.Image
    viewport: Viewport
    boxes: dict[Block, Box]
    wires: list[Wire]
    margin: float
    """How far a label's box stands outside its shape, as those of people do."""

    def blocks(self) -> list[Block]:
        """The components, in row-major order."""
        components = self.plan.components
        return [components[index] for index in row_major_order([self._label_box(b) for b in components])]

    def _label_box(self, block: Block) -> Box:
        return Box(*map(round, self.viewport.box(self.boxes[block].grown(self.margin))))

    def diagram(self) -> Diagram:
        blocks = self.blocks()
        names = unique_names([_name(block) for block in blocks])
        index, edges = {block: i for i, block in enumerate(blocks)}, {}
        for wire in self.wires:
            if wire.link.source in index and wire.link.target in index:
                ends = index[wire.link.source], index[wire.link.target]
                route = tuple((round(x, 1), round(y, 1)) for x, y in map(self.viewport.point, wire.path))
                edges.setdefault(ends, Edge(*ends, route=route))
                if wire.link.two_way:
                    edges.setdefault(ends[::-1], Edge(ends[1], ends[0], route=route[::-1]))
        components = tuple(map(Component, names, map(self._label_box, blocks)))
        return Diagram(components, tuple(edges[ends] for ends in sorted(edges)), size=self.image.size)


def _name(block: Block) -> str:
    caption = "" if block.shape == "antenna" else block.caption
    return plain(block.text or caption or block.role)


def draw(plan: Plan, look: Look, rng: Random) -> Drawing:
    """Draw the plan, and strike from it whatever found no room, so that it describes the picture."""
    tracks = route(plan, dots=bool(look.dot) and not look.buses)
    if len(tracks) < len(plan.links):
        plan.links, plan.facts = [track.link for track in tracks], {}
    layout, canvas = lay_out(plan, tracks, look), Canvas()
    nets = build_nets(tracks, layout, look, rng)
    fills: dict[str, str] = {}
    for block, box in layout.boxes.items():
        draw_block(
            canvas, block, box, look, fills.setdefault(block.role or block.text, rng.choice(look.fills))
        )
    for net in nets:
        draw_net(canvas, net, look, rng)

    wires = [wire for net in nets for wire in net.wires]
    annotator = Annotator(canvas, layout, wires, look, rng)
    annotator.signs()
    for block in plan.blocks:
        if block.caption and not annotator.caption(block):
            block.caption = ""
            if block.shape == "antenna":
                plan.facts = {}
    annotator.wire_labels()
    annotator.frames(plan)
    annotator.strays()
    annotator.title(plan.title)

    window = canvas.extent().grown(rng.uniform(0.6, 1.8))
    em = max(SMALLEST_EM, min(look.em, LONGEST_SIDE / max(window.width, window.height)))
    viewport = Viewport(window, round(em))
    margin = look.outline_width / 2 + rng.uniform(0.1, 0.22)
    return Drawing(plan, canvas.render(viewport), viewport, layout.boxes, wires, margin)
