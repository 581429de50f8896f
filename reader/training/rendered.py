"""Rendered blocks and labels, with the outlines, pin labels and wear that real ones have."""

import re
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from ...data.diagram import Box
from ..crops import Crop, block_crop, label_crop
from ..markup import OPEN, RAISE
from .corpus import Corpus
from .typeset import EM, Typesetter, paint

_PINS = (
    "D",
    "Q",
    "CLK",
    "in",
    "out",
    "+",
    "-",
    "EN",
    "R",
    "S",
    "A",
    "B",
    "In1",
    "Out1",
    "rst",
    "u",
    "y",
    "0",
    "1",
)
_MARGIN = 12


@dataclass(frozen=True)
class TextSample:
    crop: Crop
    markup: str
    centres: np.ndarray | None = None
    """Of each character in the crop, where known."""


def render_sample(corpus: Corpus) -> TextSample:
    random = corpus.random
    markup = corpus.sample()
    is_maths = not re.search("[A-Za-z]{4}", markup)
    typesetter = Typesetter(random, is_maths)
    breaks = [] if OPEN in markup or RAISE in markup else _line_breaks(markup, random)
    text, centres = paint(typesetter.paragraph(markup, breaks), len(markup))
    is_block = random.random() < (0.85 if OPEN in markup else 0.5)
    ink, box, corner = _in_block(text, typesetter, random) if is_block else _in_the_open(text, random)
    grey, scale = _worn(ink, random)
    crop = (block_crop if is_block else label_crop)(grey, box.scaled(*scale))
    return TextSample(crop, markup, (centres + corner) * scale - crop.corner)


def _line_breaks(markup: str, random: Random) -> list[int]:
    breaks = []
    start = 0
    for space in re.finditer(" ", markup):
        length = space.start() - start
        after_index = re.search(r"_\w+$", markup[: space.start()])
        if length > 12 or (not after_index and random.random() < (0.7 if length > 3 else 0.3)):
            breaks.append(space.start())
            start = space.end()
    return breaks


def _in_block(
    text: np.ndarray, typesetter: Typesetter, random: Random
) -> tuple[np.ndarray, Box, tuple[int, int]]:
    """The ink, the block's box, and the corner at which the text lies."""
    height, width = text.shape
    shapes = ["box", "round", "triangle", "arrow"]
    shape = random.choices(shapes, [10, 1, 5 if width < 3 * EM else 0, 1])[0]
    has_pins = shape == "box" and random.random() < 0.05
    pad_x = int(EM * (random.uniform(0.08, 0.9) + 1.5 * has_pins))
    pad_y = int(EM * (random.uniform(0.12, 0.9) + 0.7 * has_pins))
    room = {"box": 0, "round": 0.15, "triangle": random.uniform(0.15, 0.4), "arrow": 0.15}[shape]
    pad_x += int(room * width)
    pad_y += int(room * height)
    right = _MARGIN + width + 2 * pad_x
    bottom = _MARGIN + height + 2 * pad_y
    ink = np.zeros((bottom + _MARGIN, right + _MARGIN), np.uint8)
    box = Box(_MARGIN, _MARGIN, right, bottom)
    outline, shift = _outline(shape, box, random)
    if random.random() < 0.15:
        cv2.fillPoly(ink, [outline], random.randint(15, 110))
    cv2.polylines(ink, [outline], True, random.randint(150, 255), random.randint(1, 4), cv2.LINE_AA)
    x = _MARGIN + int(pad_x * (1 + shift[0] + random.uniform(-0.2, 0.2)))
    y = _MARGIN + int(pad_y * (1 + shift[1] + random.uniform(-0.3, 0.3)))
    _paste(ink, text, x, y)
    for _ in range(random.randint(1, 4) * has_pins):
        name = random.choice(_PINS)
        pin = paint(typesetter.paragraph(name, []), len(name))[0]
        size = random.uniform(0.55, 0.8)
        pin = cv2.resize(
            pin, (int(pin.shape[1] * size) + 1, int(len(pin) * size) + 1), interpolation=cv2.INTER_AREA
        )
        pin_x = random.choice([_MARGIN + 5, right - 5 - pin.shape[1]])
        _paste(ink, pin, pin_x, random.randint(_MARGIN + 4, max(bottom - 4 - len(pin), _MARGIN + 4)))
    loose = Box(*(side + way * random.uniform(0, 8) for side, way in zip(box, (-1, -1, 1, 1), strict=True)))
    return ink, loose, (x, y)


def _outline(shape: str, box: Box, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """Its corners, and the way in which its text is off centre."""
    shift = np.zeros(2)
    if shape == "round":
        angles = np.linspace(0, 2 * np.pi, 32)
        corners = np.column_stack([np.cos(angles), np.sin(angles)])
    elif shape == "box":
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    else:
        pointed = {
            "triangle": [(-1, -1), (1, 0), (-1, 1)],
            "arrow": [(-1, -1), (0.5, -1), (1, 0), (0.5, 1), (-1, 1)],
        }
        cos, sin = random.choice([(1, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
        corners = np.array(pointed[shape]) @ [[cos, sin], [-sin, cos]]
        shift = np.array([cos, sin]) * (-0.62 if shape == "triangle" else -0.2)
    return (corners * [box.width / 2, box.height / 2] + box.center).astype(np.int32), shift


def _in_the_open(text: np.ndarray, random: Random) -> tuple[np.ndarray, Box, tuple[int, int]]:
    height, width = text.shape
    ink = np.pad(text, _MARGIN)
    if random.random() < 0.25:  # The wire that it names.
        y = _MARGIN + random.choice([height + random.randint(0, 6), -random.randint(2, 6)])
        cv2.line(ink, (random.randint(-width, width), y), (2 * width, y), 255, random.randint(1, 3))
    if random.random() < 0.15:
        x = _MARGIN + random.choice([width + random.randint(2, 7), -random.randint(3, 7)])
        cv2.line(ink, (x, 0), (x, 3 * height), 255, random.randint(1, 3))
    return ink, Box(0, 0, width, height).moved(_MARGIN, _MARGIN), (_MARGIN, _MARGIN)


def _paste(ink: np.ndarray, piece: np.ndarray, x: int, y: int) -> None:
    window = ink[max(y, 0) : y + len(piece), max(x, 0) : x + piece.shape[1]]
    np.maximum(window, piece[: len(window), : window.shape[1]], out=window)


def _worn(ink: np.ndarray, random: Random) -> tuple[np.ndarray, tuple[float, float]]:
    """As a scan or a small screenshot would show it, and the factors by which it shrank."""
    if random.random() < 0.12:
        ink = cv2.dilate(ink, np.ones((2, 2), np.uint8))
    factor = random.choice([random.uniform(0.33, 0.6), random.uniform(0.5, 1)])
    stretch = np.exp(random.gauss(0, 0.13))
    size = max(round(ink.shape[1] * factor * stretch), 4), max(round(len(ink) * factor), 4)
    small = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if random.random() < 0.8 else cv2.INTER_LINEAR)
    if random.random() < 0.3:
        small = cv2.GaussianBlur(small, (3, 3), random.uniform(0.4, 0.5 + factor))
    if factor > 0.55 and random.random() < 0.2:
        small = (small > random.randint(70, 150)).view(np.uint8) * np.uint8(255)
    grey = 255 - small
    if random.random() < 0.3:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 80)])[1]
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return grey, (size[0] / ink.shape[1], size[1] / len(ink))
