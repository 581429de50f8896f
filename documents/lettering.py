"""Putting a file's own text in the place of what was read from its pixels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise

import cv2
import numpy as np

from ..data.diagram import Box, Component, Diagram, Point
from ..data.order import row_major_order
from .figure import UNKNOWN, Figure, PrintedWord
from .spelling import exponent, fraction, index, plain

Line = tuple[str, Box]

_FAINTEST = 25


def with_exact_text(diagram: Diagram, figure: Figure) -> Diagram:
    """Texts, captions and signal names as the file spells them.

    A replaced text has a confidence of 1, and its component loses the name that came from the old one.
    """
    grey = np.asarray(figure.image.convert("L"))
    inside: list[list[PrintedWord]] = [[] for _ in diagram.components]
    outside = []
    by_size = sorted(enumerate(diagram.boxes), key=lambda item: item[1].width * item[1].height)
    for word in figure.words:
        if np.ptp(_cut(grey, word.box.grown(1))) > _FAINTEST:  # Else something covers it.
            spot = Box.around(word.box.center, 0, 0)
            next((inside[number] for number, box in by_size if box.overlaps(spot)), outside).append(word)
    free = _lines(outside)
    free += [(f"{top} {bottom}", Box.enclosing([a, b])) for (top, a), (bottom, b) in pairwise(free)]
    components = []
    for old, words in zip(diagram.components, inside, strict=True):
        caption = _respelt(old.caption, [old.box[:2], old.box[2:]], free)
        new = replace(_with_words(old, words, grey), caption=caption)
        components.append(old if new == old else replace(new, name=""))
    return replace(
        diagram,
        components=tuple(components),
        edges=tuple(replace(edge, label=_respelt(edge.label, edge.route, free)) for edge in diagram.edges),
        ports=tuple(replace(port, name=_respelt(port.name, port.route, free)) for port in diagram.ports),
    )


def _with_words(component: Component, words: list[PrintedWord], grey: np.ndarray) -> Component:
    if not words or component.kind in ("sum", "product"):
        return component
    stacked = _with_fractions(words, _bars(grey, component.box))
    lines = _lines(stacked)
    whole = " ".join(text for text, _ in lines)
    if (
        UNKNOWN in whole
        or not any(map(str.isalnum, whole.replace("∫", "s")))
        or _contradicts(component, whole)
    ):
        return component
    if stacked == words and all(box.width > box.height or len(text) < 4 for text, box in lines):
        lines = _without_pins(lines, component.box)
        lines = [lines[i] for i in row_major_order([box for _, box in lines])]
    return replace(component, text=" ".join(text for text, _ in lines), text_confidence=1.0)


def _contradicts(component: Component, text: str) -> bool:
    """A font may name the wrong letters, and part of a label may be drawn as curves."""
    seen = _letters(component.text)
    is_sure = len(seen) > 3 and (component.text_confidence or 0) > 0.8
    return is_sure and (_likeness(component.text, text) < 0.3 or len(seen) > 1.5 * len(_letters(text)) + 1)


def _lines(words: Sequence[PrintedWord]) -> list[Line]:
    lines = [list(line) for _, line in groupby(words, key=lambda word: word.line)]
    return [(plain(_spelt(line)), Box.enclosing(word.box for word in line)) for line in lines]


def _spelt(words: Sequence[PrintedWord]) -> str:
    """Smaller words off the baseline are indices and exponents."""
    main = max(words, key=lambda word: round(word.size, 1))

    def level(word: PrintedWord) -> int:
        drop = (word.baseline - main.baseline) / main.size
        return 0 if word.size > 0.9 * main.size or abs(drop) < 0.08 else int(np.sign(drop))

    spelt = ""
    for shift, run in groupby(words, key=level):
        text = "".join(word.text for word in run)
        spelt = spelt.rstrip() if shift else spelt
        spelt += {0: text.rstrip(), 1: index(text), -1: exponent(text)}[shift] + " " * text[-1].isspace()
    return spelt


def _bars(grey: np.ndarray, block: Box) -> list[Box]:
    """The short level lines that stand free in a block, shortest first."""
    pixels = _cut(grey, block)
    ink = (np.abs(pixels - np.median(pixels)) > 2 * _FAINTEST).astype(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink)
    pieces = (Box(x, y, x + width, y + height) for x, y, width, height, _ in stats[1:].tolist())
    bars = [piece.moved(block.x1, block.y1) for piece in pieces if piece.width > 4 * piece.height]
    return sorted(bars, key=lambda bar: bar.width)


def _with_fractions(words: list[PrintedWord], bars: list[Box]) -> list[PrintedWord]:
    """Each fraction becomes one word, the innermost first."""
    for bar in bars:
        if any(word.box.grown(1).overlaps(bar) and word.box.width >= bar.width - 2 for word in words):
            continue  # A minus, or the like.
        spanned = [word for word in words if bar.x1 - 3 < word.box.x1 and word.box.x2 < bar.x2 + 3]
        top = _nearest_row([word for word in spanned if word.box.center[1] < bar.y1], bar)
        bottom = _nearest_row([word for word in spanned if word.box.center[1] > bar.y2], bar)
        if not top or not bottom or re.search(r"[a-z]{4}", _spelt(top)):  # An underlined title is none.
            continue
        text = fraction(plain(_spelt(top)), plain(_spelt(bottom)))
        box = Box.enclosing([bar, *(word.box for word in top + bottom)])
        rest = [word for word in words if word not in top + bottom]
        following = [word for word in rest if word.box.x1 > bar.x2 and word.box.y1 < bar.y1 < word.box.y2]
        is_factor = following and re.match(r"[\w(]", following[0].text)
        whole = top[0]._replace(text=f"({text})" if is_factor else text, box=box, line=-len(words))
        words = [whole if word == top[0] else word for word in words if word == top[0] or word in rest]
    return words


def _nearest_row(words: list[PrintedWord], bar: Box) -> list[PrintedWord]:
    """The words beside the bar with their indices and exponents, and not the title above them."""
    if not words:
        return []
    nearest = min(words, key=lambda word: abs(word.box.center[1] - bar.center[1]))
    row = [word for word in words if word.line == nearest.line]
    extent = Box.enclosing(word.box for word in row)
    if max(extent.y1 - bar.y2, bar.y1 - extent.y2) > 1.5 * extent.height:
        return []
    return [word for word in words if word in row or extent.y1 < word.box.center[1] < extent.y2]


def _without_pins(lines: list[Line], block: Box) -> list[Line]:
    """Beside a centred name, what hugs the left or right side names a pin."""
    x = block.center[0]

    centred = [box for _, box in lines if abs(box.center[0] - x) < 0.1 * block.width]

    def is_pin(box: Box) -> bool:
        is_aside = not box.x1 < x < box.x2 and min(box.x1 - block.x1, block.x2 - box.x2) < 2 * box.height
        is_in_paragraph = any(abs(box.x1 - name.x1) < box.height / 2 for name in centred)
        return is_aside and not is_in_paragraph

    return [(text, box) for text, box in lines if not (centred and is_pin(box))] or lines


def _respelt(text: str, place: Sequence[Point], lines: list[Line]) -> str:
    """The line near `place` that is most like the text, if any is like it."""
    if not text or not place:
        return text
    area = Box.bounding(place)
    near = [line for line, box in lines if box.grown(3 * min(box.width, box.height)).overlaps(area)]
    best = max(near, key=lambda line: _likeness(text, line), default=text)
    return best if _likeness(text, best) >= 0.6 and UNKNOWN not in best else text


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, _letters(first), _letters(second)).ratio()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _cut(grey: np.ndarray, box: Box) -> np.ndarray:
    """At least one pixel."""
    height, width = grey.shape
    x1, y1, x2, y2 = np.clip(np.round(box), 0, [width - 1, height - 1] * 2).astype(int)
    return grey[y1 : y2 + 1, x1 : x2 + 1]
