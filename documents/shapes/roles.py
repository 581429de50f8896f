"""Which shapes are blocks, which are frames, and what each loose end and each free text belongs to."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from ...data.diagram import Box
from .drawing import Connector, End, Shape, ShapeDrawing
from .nearness import ShapeIndex, WireIndex

SIGN = re.compile(r"\s*\(?([-−–—_+])\)?\s*")

_TOUCHING = 12
_ON_A_WIRE = 4
_BESIDE = 25
_LARGEST_DOT = 12
_LARGEST_PIN = 32


@dataclass(frozen=True)
class Roles:
    blocks: list[Shape]
    frames: list[Shape]


def assign_roles(drawing: ShapeDrawing) -> Roles:
    """This changes the drawing: ends get their targets, and shapes and wires the text that stands by them."""
    for shape in drawing.shapes:
        if _is_dot(shape):
            shape.form = "dot"
    solid = [shape for shape in drawing.shapes if shape.form not in ("text", "dot")]
    texts = [shape for shape in drawing.shapes if shape.form == "text"]
    hosts = _pin_hosts(solid)
    index = ShapeIndex([shape for shape in solid if shape not in hosts])
    holders = {shape: index.around(shape.box) for shape in index.shapes}
    _attach_loose_ends(drawing, {holder for around in holders.values() for holder in around})
    frames = _frames(holders, _ends_by_shape(drawing))

    blocks = ShapeIndex([shape for shape in index.shapes if shape not in frames])
    parts = {text: next(iter(blocks.around(text.box, 0.6)), None) for text in texts if not text.role}
    parts = {part: host for part, host in (parts | hosts).items() if host and host not in frames}
    for end in (end for connector in drawing.connectors for end in connector.ends):
        if isinstance(end.target, Shape):
            end.target = parts.get(end.target, end.target)
    for pin in hosts.keys() - parts.keys():  # A wire passes through a frame's pin.
        pin.form = "dot"
    _merge_inner_texts(texts, parts)

    ends = _ends_by_shape(drawing)
    free = [text for text in texts if text not in parts and text not in ends and text.text.strip()]
    _place_free_texts(free, drawing, blocks, ShapeIndex(frames))
    kept = [shape for shape in blocks.shapes if shape.role or shape in ends or _is_labelled(shape)]
    wired_texts = [text for text in texts if not text.role and text in ends]
    # In a drawing of nothing but text and arrows, every text is a block.
    steps = [text for text in wired_texts if _is_a_step(ends[text]) or not kept]
    return Roles(kept + steps, frames)


def _is_labelled(shape: Shape) -> bool:
    return bool(shape.text.strip() or shape.caption.strip())


def _is_dot(shape: Shape) -> bool:
    is_small = max(shape.box.width, shape.box.height) <= _LARGEST_DOT
    return is_small and shape.form == "ellipse" and not (shape.role or shape.kind or shape.text.strip())


def _is_a_step(ends: list[End]) -> bool:
    """Bare text that one arrow enters and another leaves is a block without an outline."""
    return any(end.has_head for end in ends) and not all(end.has_head for end in ends)


def _ends_by_shape(drawing: ShapeDrawing) -> dict[Shape, list[End]]:
    ends = defaultdict(list)
    for connector in drawing.connectors:
        for end in connector.ends:
            if isinstance(end.target, Shape):
                ends[end.target].append(end)
    return dict(ends)


def _pin_hosts(solid: list[Shape]) -> dict[Shape, Shape]:
    """The small marks on a larger shape's outline, each with that shape."""
    index = ShapeIndex(solid)
    hosts = {}
    for pin in solid:
        if pin.role or pin.kind or max(pin.box.width, pin.box.height) > _LARGEST_PIN:
            continue
        reach = pin.box.grown(1)
        for host in index.around(reach, share=0.02):
            is_large = host.box.width * host.box.height > 6 * reach.width * reach.height
            if is_large and Box.enclosing([host.box, reach]) != host.box:
                hosts[pin] = host
                break
    return hosts


def _attach_loose_ends(drawing: ShapeDrawing, holders: set[Shape]) -> None:
    """An arrow that merely starts inside a frame does not start at it."""
    leaves = ShapeIndex([shape for shape in drawing.shapes if shape.form != "text" and shape not in holders])
    texts = ShapeIndex([shape for shape in drawing.shapes if shape.form == "text" and _is_a_name(shape)])
    outlines = ShapeIndex([shape for shape in drawing.shapes if shape in holders])
    wires = WireIndex(drawing.connectors)
    for number, connector in enumerate(drawing.connectors):
        for end in connector.ends:
            spot = Box.around(end.point, 0, 0)
            end.target = (
                end.target
                or leaves.nearest(spot, _ON_A_WIRE)
                or outlines.nearest(spot, _ON_A_WIRE, outline=True)
                or wires.nearest(end.point, _ON_A_WIRE, other_than=number)
                or leaves.nearest(spot, _TOUCHING)
                or outlines.nearest(spot, _TOUCHING, outline=True)
                or _text_ahead(connector, end, texts)
            )


def _text_ahead(connector: Connector, end: End, texts: ShapeIndex) -> Shape | None:
    """The text that a wire runs into. One that it runs along is a label, and perhaps its neighbour's."""
    tip = complex(*end.point)
    heading = tip - complex(*connector.route[1 if end is connector.start else -2])
    ahead = tip + heading / (abs(heading) or 1) * _TOUCHING
    return next(iter(texts.around(Box.around((ahead.real, ahead.imag), 6, 6))), None)


def _is_a_name(text: Shape) -> bool:
    return bool(text.text.strip()) and not SIGN.fullmatch(text.text)


def _frames(holders: dict[Shape, list[Shape]], ends: dict[Shape, list[End]]) -> list[Shape]:
    """A shape round others is a frame, unless the wires go to it and to none of them."""
    frames = {shape for shape in holders if shape.role == "group"}
    for shape, around in holders.items():
        if shape in ends or _is_labelled(shape):
            frames.update(
                holder for holder in around if not holder.role and (shape in ends or holder not in ends)
            )
    return [shape for shape in holders if shape in frames]


def _merge_inner_texts(texts: list[Shape], parts: dict[Shape, Shape]) -> None:
    """A block without a label of its own takes the text that lies on it."""
    inner = defaultdict(list)
    for text in sorted(texts, key=lambda text: text.box.center[::-1]):
        if text in parts and not _is_labelled(parts[text]):
            inner[parts[text]].append(text.text)
    for block, lines in inner.items():
        block.text = "\n".join(lines)


def _place_free_texts(
    texts: list[Shape], drawing: ShapeDrawing, blocks: ShapeIndex, frames: ShapeIndex
) -> None:
    """Each is a sign, a caption, a wire's label or a frame's title, whichever comes first."""
    wires = WireIndex(drawing.connectors)
    for text in texts:
        if SIGN.fullmatch(text.text):
            _mark_sign(text, drawing)
            continue
        block = blocks.nearest(text.box, _TOUCHING)
        x, y = text.box.center
        # Between two wires, a label belongs to the one below.
        wire = wires.nearest((x, y + 2), min(text.box.height / 2 + _TOUCHING, _BESIDE))
        frame = frames.nearest(text.box, _BESIDE, outline=True)
        if block and not _is_labelled(block) and block.form != "ellipse" and _is_in_line(text.box, block.box):
            block.caption = text.text
        elif wire and not wire.label:
            wire.label = text.text
        elif frame and not _is_labelled(frame):
            frame.text = text.text


def _is_in_line(text: Box, block: Box) -> bool:
    return block.x1 < text.center[0] < block.x2


def _mark_sign(sign: Shape, drawing: ShapeDrawing) -> None:
    def distance(number: int) -> float:
        return math.dist(drawing.connectors[number].finish.point, sign.box.center)

    nearest = min(range(len(drawing.connectors)), key=distance, default=None)
    if nearest is not None and "+" not in sign.text and distance(nearest) <= 2 * _BESIDE:
        drawing.connectors[nearest].sign = -1
