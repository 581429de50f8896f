"""An SVG's text, and where it lands.

Styles, transforms and fonts decide that, so the renderer is asked: each word is drawn in a colour of its own.
"""

import re
import textwrap
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from PIL import Image
from scipy.ndimage import find_objects

from ..data.diagram import Box
from .figure import PrintedWord
from .markup import Element, local_name
from .spelling import html_text

_SVG = "{http://www.w3.org/2000/svg}"
_DRAWN = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon", "image"}
_HTML_FONT_SIZE = 14
# Leaves room between the colours, so that a blend of two is seldom a third.
_COLOUR_STEP = 41
_PLAIN = "stroke:none!important;opacity:1!important;fill-opacity:1!important;mask:none!important"


def set_html_as_text(root: Element) -> None:
    """resvg draws no HTML, in which Mermaid and draw.io write their labels."""
    for switch in list(root.iter(f"{_SVG}switch")):
        if switch.find(f"{_SVG}a") is not None and "cannot display" in "".join(switch.itertext()):
            switch.getparent().remove(switch)
    for holder in list(root.iter(f"{_SVG}foreignObject")):
        parent = holder.getparent()
        lines = [line.strip() for line in html_text(holder).splitlines() if line.strip()]
        stand_in = parent.find(f"{_SVG}text") if local_name(parent) == "switch" else None
        if stand_in is not None:  # draw.io cuts this one short.
            _set_lines(stand_in, lines, _html_width(holder), _number(stand_in.get("font-size")))
        elif lines and local_name(parent) != "switch":
            x, y, width, height = (_number(holder.get(name)) for name in ("x", "y", "width", "height"))
            text = etree.Element(
                f"{_SVG}text", x=str(x + width / 2), y=str(y + height / 2 + _HTML_FONT_SIZE / 3)
            )
            text.set("style", f"text-anchor:middle;font-size:{_HTML_FONT_SIZE}px;stroke:none")
            text.set("transform", holder.get("transform", ""))
            _set_lines(text, lines, width, _HTML_FONT_SIZE)
            holder.addnext(text)
        parent.remove(holder)


def find_words(root: Element, render: Callable[[Element], Image.Image]) -> tuple[PrintedWord, ...]:
    """`root` is used up."""
    lines = count()
    words = [word for text in list(root.iter(f"{_SVG}text")) for word in _wrap_words(text, lines)]
    if not words:
        return ()
    for element in list(root.iter()):
        is_template = any(local_name(outer) in ("defs", "clipPath") for outer in element.iterancestors())
        if local_name(element) in _DRAWN and not is_template:
            element.set("style", "visibility:hidden!important")
        elif local_name(element) in ("svg", "g", "a", "use", "text", "tspan"):
            element.set("style", f"{element.get('style', '').strip('; ')};{_PLAIN}".lstrip(";"))
    for number, (span, _) in enumerate(words, 1):
        span.set("style", f"fill:#{number * _COLOUR_STEP:06x}!important;{_PLAIN}")
    pixels = np.asarray(render(root).convert("RGBA"))
    drawn = pixels[..., 3] == 255
    colours = pixels[drawn][:, :3].astype(np.int32) @ [1 << 16, 1 << 8, 1]  # [drawn pixels]
    numbers = np.zeros(drawn.shape, np.int32)
    numbers[drawn] = np.where(colours % _COLOUR_STEP, 0, colours // _COLOUR_STEP)
    return tuple(
        word._replace(box=Box(place[1].start, place[0].start, place[1].stop, place[0].stop))
        for (_, word), place in zip(words, find_objects(numbers, len(words)), strict=True)
        if place
    )


def _wrap_words(text: Element, lines: Iterator[int]) -> Iterator[tuple[Element, PrintedWord]]:
    """Wrap each word in a span of its own, and yield both. The word's box is still unknown."""
    line = next(lines)
    y = text.get("y")
    last = None
    for owner, span in _spans(text):
        shift = _shift(owner)
        starts_line = owner.get("y", y) != y or (owner.get("x") and _number(owner.get("dy")))
        if starts_line and owner is not last and not shift:
            line = next(lines)
            y = owner.get("y", y)
        last = owner
        yield (
            span,
            PrintedWord(span.text, Box(0, 0, 0, 0), line, size=0.7 if shift else 1, baseline=0.3 * shift),
        )


def _spans(element: Element) -> Iterator[tuple[Element, Element]]:
    """The new spans in reading order, each with the element that held its text."""
    parts = [element.text, *(part for child in element for part in (child, child.tail))]
    element.text = None
    for part in parts:
        if part is None or isinstance(part, str):
            for piece in re.findall(r"\s*\S+\s*|\s+", part or ""):
                span = etree.SubElement(element, f"{_SVG}tspan")
                span.text = piece
                if piece.strip():
                    yield element, span
            continue
        part.tail = None
        element.append(part)
        if local_name(part) in ("tspan", "textPath", "a"):
            yield from _spans(part)


def _shift(element: Element) -> int:
    """1 for an index, and -1 for an exponent."""
    styled = re.search(r"baseline-shift\s*:\s*([^;]+)", element.get("style", ""))
    shift = (styled[1] if styled else element.get("baseline-shift", "")).strip()
    return {"sub": 1, "super": -1}.get(shift, -int(np.sign(_number(shift))))


def _set_lines(text: Element, lines: list[str], width: float, size: float) -> None:
    size = size or _HTML_FONT_SIZE
    if width > size:
        letters = max(round(width / size / 0.5), 1)
        lines = [
            part
            for line in lines
            for part in textwrap.wrap(line, letters, break_long_words=False, break_on_hyphens=False)
        ]
    text.text = None
    del text[:]
    top = _number(text.get("y")) - 0.6 * size * (len(lines) - 1)
    for row, line in enumerate(lines):
        etree.SubElement(
            text, f"{_SVG}tspan", x=text.get("x", "0"), y=str(top + 1.2 * size * row)
        ).text = line


def _html_width(holder: Element) -> float:
    width = re.search(r"\bwidth:\s*(\d+)px", holder[0].get("style", "")) if len(holder) else None
    return float(width[1]) if width else 0


def _number(text: str | None) -> float:
    match = re.match(r"\s*-?\d*\.?\d+", text or "")
    return float(match[0]) if match else 0
