"""The `simple` style: a few plain blocks in a small picture, which a tiny model learns to read in minutes."""

from itertools import pairwise
from random import Random

from ..diagram import Box
from .canvas import Canvas, Viewport
from .drawing import Drawing
from .look import Look
from .paths import first_hit, rectangle
from .plan import Block, Plan
from .shapes import draw_block
from .wires import Net, Wire, draw_net

NAMES = ("ADC", "DAC", "LPF", "VCO", "PFD", "LNA", "DSP", "CPU")
"""Each of the six cells is two by two of Qwen2.5-VL's 28-pixel tokens."""
_LOOK = Look(em=14, ink="black", corner=0, wire_width=0.14, head_length=0.65, head_width=0.75)
_CELL = 4.0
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
    boxes = {
        block: Box.around(((block.col + 0.5) * _CELL, (block.row + 0.5) * _CELL), 2.7, 2.0)
        for block in blocks
    }
    canvas, wires = Canvas(), []
    for link in plan.links:
        a, b = boxes[link.source], boxes[link.target]
        path = [first_hit(b.center, a.center, rectangle(a)), first_hit(a.center, b.center, rectangle(b))]
        wires.append(Wire(link, path, flows_right=False))
        draw_net(canvas, Net(wires[-1:], []), _LOOK, rng)
    for block, box in boxes.items():
        draw_block(canvas, block, box, _LOOK, "white")
    viewport = Viewport(Box.around((1.5 * _CELL, _CELL), 3 * _CELL, 2 * _CELL), _LOOK.em)
    return Drawing(plan, canvas.render(viewport), viewport, boxes, wires, margin=0.15)
