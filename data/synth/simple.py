"""The `simple` style: a few plain blocks in a small picture, which a tiny model learns to read in minutes."""

from itertools import pairwise
from random import Random

from ..diagram import Box
from .canvas import Canvas, Viewport
from .drawing import Drawing
from .look import Look
from .paths import first_hit, rectangle
from .plan import Block, Link, Plan
from .shapes import draw_block
from .wires import Net, Wire, draw_net

NAMES = ("ADC", "DAC", "LPF", "VCO", "PFD", "LNA", "DSP", "CPU")
_LOOK = Look(em=14, ink="black", corner=0, wire_width=0.14, head_length=0.65, head_width=0.75, dot=0.25)
CELL = 4.0
"""In ems: two of Qwen2.5-VL's 28-pixel tokens."""
_RING = ((0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1))


def draw_simple(rng: Random) -> Drawing:
    """A chain that runs clockwise from the top left, sometimes with a shortcut or a reversed arrow."""
    plan, count = Plan("network"), rng.randint(3, 6)
    blocks = [
        plan.add(Block(*cell, text=name)) for cell, name in zip(_RING, rng.sample(NAMES, count), strict=False)
    ]
    for source, target in pairwise(blocks):
        plan.link(*((target, source) if rng.random() < 0.1 else (source, target)))
    for lower, upper in ((4, 1), (5, 0)):
        if lower < count and rng.random() < 0.5:
            plan.link(blocks[lower], blocks[upper])
    boxes = {block: cell_box(block) for block in blocks}
    nets = [Net([straight_wire(link, boxes)], []) for link in plan.links]
    return draw_plain(plan, boxes, nets, (3 * CELL, 2 * CELL), rng)


def cell_box(block: Block) -> Box:
    return Box.around(((block.col + 0.5) * CELL, (block.row + 0.5) * CELL), 2.7, 2.0)


def straight_wire(link: Link, boxes: dict[Block, Box]) -> Wire:
    source = boxes[link.source]
    target = boxes[link.target]
    start = first_hit(target.center, source.center, rectangle(source))
    end = first_hit(source.center, target.center, rectangle(target))
    return Wire(link, [start, end], flows_right=False)


def draw_plain(
    plan: Plan, boxes: dict[Block, Box], nets: list[Net], page: tuple[float, float], rng: Random
) -> Drawing:
    """Black on white, on a page of this size in ems."""
    canvas = Canvas()
    for net in nets:
        draw_net(canvas, net, _LOOK, rng)
    for block, box in boxes.items():
        draw_block(canvas, block, box, _LOOK, "white")
    viewport = Viewport(Box(0, 0, *page), _LOOK.em)
    wires = [wire for net in nets for wire in net.wires]
    return Drawing(plan, canvas.render(viewport), viewport, boxes, wires, margin=0.15)
