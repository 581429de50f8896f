"""A drawing's graph, in the drawing's own coordinates."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product

from ...data.diagram import Component, ComponentKind, Diagram, Direction, Edge, Group, Point, Port
from ...data.order import in_row_major_order
from ..limits import MAX_EDGES, MAX_SHAPES, check_count
from ..spelling import plain
from .drawing import Shape, ShapeDrawing
from .nearness import ShapeIndex
from .nets import ConnectorNet, Terminal, find_nets
from .roles import SIGN, assign_roles

_SUM = re.compile(r"[-+−Σ∑⊕\s]+")
_PRODUCT = re.compile(r"\s*[×xX*✕⊗Π∏]\s*")
_PLACEHOLDER = re.compile(r"(C|Block|Gain)\d*")
_UNANSWERED = " (outputs unknown)"


def read_graph(drawing: ShapeDrawing) -> tuple[Diagram, tuple[str, ...]]:
    """The graph, and a note on each kind of wire that it cannot hold. Names and gains are still to come."""
    check_count(len(drawing.shapes), MAX_SHAPES, "shapes")
    check_count(len(drawing.connectors), MAX_SHAPES, "connectors")
    roles = assign_roles(drawing)
    numbers = {block: number for number, block in enumerate(roles.blocks)}
    nets = find_nets(drawing.connectors, numbers)
    check_count(sum(len(net.sources) * len(net.sinks) for net in nets), MAX_EDGES, "connections")

    inputs = Counter(sink.end.target for net in nets for sink in net.sinks if sink.end.has_head)
    frames = ShapeIndex(roles.frames)
    components = [_component(block, inputs[block], frames) for block in roles.blocks]
    wiring = _Wiring(numbers, components)
    diagram = Diagram(
        tuple(components),
        tuple(edge for net in nets for edge in wiring.edges(net)),
        ports=tuple(port for net in nets for port in wiring.ports(net)),
        groups=tuple(Group(_title(frame), frame.box) for frame in roles.frames),
    )
    return in_row_major_order(diagram), _notes(drawing, set(roles.frames), numbers)


def _title(shape: Shape) -> str:
    return plain(shape.text) or plain(shape.caption)


def _component(shape: Shape, inputs: int, frames: ShapeIndex) -> Component:
    kind = shape.kind or _kind(shape, inputs)
    group = next((_title(frame) for frame in frames.around(shape.box) if _title(frame)), "")
    component = Component("", shape.box, kind=kind, caption=plain(shape.caption), group=group)
    if shape.role:
        return _as_exported(component, shape)
    return replace(component, text=plain(shape.text), text_confidence=1.0)


def _as_exported(component: Component, shape: Shape) -> Component:
    """Our export's label is the name. What it says beside that holds until someone edits the label."""
    name = plain(shape.text)
    component = replace(component, unanswered=name.endswith(_UNANSWERED))
    name = name.removesuffix(_UNANSWERED)
    stated = shape.stated
    if plain(stated.get("name", "")) == name:
        fields = {key: stated.get(key, "") for key in ("text", "caption", "gain")}
        return replace(component, name=name, **fields)
    if component.kind in ("sum", "product", "symbol") or _PLACEHOLDER.fullmatch(name):
        return replace(component, name=name)
    return replace(component, name=name, text=name, text_confidence=1.0)


def _kind(shape: Shape, inputs: int) -> ComponentKind:
    if _SUM.fullmatch(shape.text) and shape.text.strip():
        return "sum"
    if _PRODUCT.fullmatch(shape.text) and inputs > 1:
        return "product"
    if shape.form == "ellipse" and inputs > 1 and not _title(shape):
        return "sum"
    if shape.form == "triangle":
        return "gain"
    return "block" if shape.text.strip() else "symbol"


class _Wiring:
    def __init__(self, numbers: dict[Shape, int], components: list[Component]) -> None:
        self._numbers = numbers
        self._components = components

    def edges(self, net: ConnectorNet) -> list[Edge]:
        label = _net_label(net)
        edges = []
        for source, sink in product(net.sources, net.sinks):
            start = self._block(source)
            finish = self._block(sink)
            if start is not None and finish is not None and start != finish:
                route = _route(source) if source.connector is sink.connector else ()
                name = _wire_label(sink) or label
                edges.append(Edge(start, finish, route=route, sign=self._sign(sink, finish), label=name))
        return edges

    def ports(self, net: ConnectorNet) -> list[Port]:
        """A signal with no block at its other end, named by the text or frame there, or by its label."""
        ports = []
        for source, sink in product(net.sources, net.sinks):
            is_input = self._block(source) is None
            outer = source if is_input else sink
            block = self._block(sink if is_input else source)
            if block is None or self._block(outer) is not None:
                continue
            target = outer.end.target
            name = plain(target.text or target.caption) if isinstance(target, Shape) else ""
            name = name or _wire_label(outer) or _net_label(net)
            if name or net.has_heads:
                direction: Direction = "in" if is_input else "out"
                sign = self._sign(sink, block) if is_input else 1
                route = _route(source) if source.connector is sink.connector else ()
                ports.append(Port(name, direction, block, sign, route=route))
        return ports

    def _block(self, terminal: Terminal) -> int | None:
        target = terminal.end.target
        return self._numbers.get(target) if isinstance(target, Shape) else None

    def _sign(self, sink: Terminal, block: int) -> int:
        label = sink.connector.label
        is_minus = sink.connector.sign < 0 or (SIGN.fullmatch(label) and "+" not in label)
        target = sink.end.target
        is_exported = isinstance(target, Shape) and target.role
        return -1 if is_minus and (is_exported or self._components[block].kind == "sum") else 1


def _wire_label(terminal: Terminal) -> str:
    label = terminal.connector.label
    return "" if SIGN.fullmatch(label) else plain(label)


def _net_label(net: ConnectorNet) -> str:
    """That of the trunk, which its branches share."""
    return next(filter(None, map(_wire_label, net.sources)), "")


def _route(source: Terminal) -> tuple[Point, ...]:
    route = source.connector.route
    return route if source.end is source.connector.start else route[::-1]


def _notes(drawing: ShapeDrawing, frames: set[Shape], blocks: dict[Shape, int]) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for connector in drawing.connectors:
        start, finish = (end.target for end in connector.ends)
        if start in frames and finish in frames:
            counts["wires between two frames, which are left out"] += 1
        elif start in frames or finish in frames:
            counts["wires that end on a frame, which become ports"] += 1
        elif start is finish and start in blocks:
            counts["wires from a block to itself, which are left out"] += 1
    return tuple(f"{what}: {count}" for what, count in counts.items())
