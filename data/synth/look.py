"""One author's habits. Lengths are in ems: multiples of the font size."""

from dataclasses import dataclass
from random import Random

from .text import FACES

PASTELS = ("#dbe9f6", "#fde9d0", "#e0f0d8", "#f6dcdc", "#e8e0f2", "#fff6c8", "#e6e6e6")
BRIGHTS = ("#8fc1ea", "#ffc000", "#92d050", "#f4978e", "#66d9d0", "#ffff66", "#b5b5b5")
DEEPS = ("#2f5597", "#4472c4", "#7a2c2c", "#2e6b3f", "#505050")
INKS = ("#c00000", "#0040c0", "#00803c", "#7030a0", "#e07000", "#707070")


@dataclass(frozen=True)
class Look:
    """The defaults are the `clean` style."""

    em: float = 22
    """Pixels to the em."""
    face: str = "sans"
    math_face: str = "times-italic"
    ink: str = "#1c2430"
    fills: tuple[str, ...] = PASTELS[:3]
    wire_width: float = 0.09
    outline_width: float = 0.1
    padding: float = 0.7
    block_height: float = 3.2
    node_size: float = 2.0
    gap: float = 2.6
    corner: float = 0.25
    shadow: bool = False
    uniform: bool = True
    """Whether a block grows to the height of its row."""
    captions_above: bool = True
    head: str = "filled"
    head_length: float = 0.65
    head_width: float = 0.5
    dot: float = 0.2
    """The radius of a junction dot; 0 for none."""
    hops: bool = False
    bend: float = 0.0
    rings: bool = False
    """Whether terminals end in a small circle."""
    # The shares of wires that are drawn in each unusual way:
    headless: float = 0.0
    mid_heads: float = 0.0
    dashed: float = 0.0
    buses: float = 0.0
    coloured: float = 0.0
    freehand: float = 0.0
    clutter: float = 0.0
    """How many labels, frames and waveforms surround the circuit, from 0 to 1."""


def random_look(rng: Random) -> Look:
    def sometimes(chance: float, *values: float) -> float:
        return rng.choice(values) if rng.random() < chance else 0.0

    face, buses = rng.choice(list(FACES)), sometimes(0.14, 0.25, 0.5, 1.0)
    wire_width = rng.choice((0.05, 0.06, 0.07, 0.08, 0.1, 0.12, 0.15, 0.19))
    head_length = rng.uniform(0.35, 0.75) + 1.5 * wire_width
    palette = rng.choices((("white",), PASTELS, BRIGHTS, DEEPS), (66, 20, 9, 5))[0]
    return Look(
        em=rng.uniform(12, 27),
        face=face,
        math_face=rng.choice((face, "times-italic", "times-italic")),
        ink=rng.choices(("black", "#231f20", "#505050", "#1f3864", "#41719c"), (65, 15, 8, 7, 5))[0],
        fills=tuple(rng.choices(palette, k=rng.randint(1, 4))),
        wire_width=wire_width,
        outline_width=min(0.24, wire_width * rng.choice((1, 1, 1, 1.5, 2))),
        padding=rng.uniform(0.25, 1.0),
        block_height=rng.uniform(4.0, 5.0) if buses else rng.uniform(2.3, 4.2),
        node_size=rng.uniform(1.3, 2.5),
        gap=rng.uniform(1.0, 3.2) + head_length + (0.8 if buses else 0),
        corner=sometimes(0.2, 0.2, 0.4, 0.6),
        shadow=rng.random() < 0.06,
        uniform=rng.random() < 0.5,
        captions_above=rng.random() < 0.6,
        head=rng.choices(("filled", "swept", "open", "hollow"), (60, 20, 16, 4))[0],
        head_length=head_length,
        head_width=max(head_length * rng.uniform(0.5, 1.0), 3.4 * wire_width),
        dot=sometimes(0.55, 0.1, 0.14, 0.2) and wire_width + rng.uniform(0.08, 0.18),
        hops=rng.random() < 0.18,
        bend=sometimes(0.1, 0.3, 0.6, 1.2),
        rings=rng.random() < 0.2,
        headless=sometimes(0.18, 0.3, 0.6, 1.0),
        mid_heads=sometimes(0.08, 0.4, 1.0),
        dashed=sometimes(0.12, 0.15, 0.3),
        buses=buses,
        coloured=sometimes(0.14, 0.3, 1.0),
        freehand=sometimes(0.16, 0.5, 1.0),
        clutter=rng.choice((0.0, 0.3, 0.6, 1.0)),
    )
