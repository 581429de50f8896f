"""Why a result should not be computed from a diagram: what is missing, and what may be misread."""

import shlex
from collections.abc import Collection, Iterator

from ..data.diagram import Component, Diagram, Edge, Port
from ..data.text import printable
from .arithmetic import NotArithmetic, parse_expression
from .confidence import (
    SURE_COMPONENT,
    SURE_PORT,
    SURE_SIGN,
    SURE_WIRE,
    has_doubtful_kind,
    is_below,
    is_misread,
)
from .system import System


def obstacles(system: System, needed: Collection[int]) -> Iterator[str]:
    """What makes the `needed` components no linear system, however well they were read."""
    diagram = system.diagram
    inputs = system.input_counts
    compares = {edge.target for edge in diagram.edges if edge.sign < 0}
    compares |= {port.component for port in diagram.ports if port.sign < 0}
    for index, component in enumerate(diagram.components):
        if component.unanswered:
            yield f"the outputs of {_called(component)} are unknown"
        if index not in needed:
            continue
        if index not in system.gains:
            yield _why_no_gain(component)
        elif inputs[index] > 1 and component.kind != "sum" and index not in compares | system.given:
            yield f"{_called(component)} has {inputs[index]} inputs, but is not a sum"


def reading_doubts(system: System, needed: Collection[int]) -> Iterator[str]:
    """The doubtful texts, kinds, signs and wires among the `needed` components, and any loose ends."""
    diagram = system.diagram
    for index in sorted(needed):
        component = diagram.components[index]
        if index in system.given:
            continue
        if component.kind == "sum" and has_doubtful_kind(component):  # a block and a triangle act alike
            yield f"{_called(component)} may not be a sum ({component.kind_confidence:.0%} sure)"
        if index in system.gains and is_misread(component):
            text = component.text or component.caption
            yield (
                f"the text of {_called(component)} may not be {text!r} "
                f"({component.text_confidence:.0%} sure); give its gain with {_setting(component)}"
            )
    yield from wiring_doubts(diagram, needed)
    yield from sign_doubts(diagram, needed)
    yield from port_doubts(diagram, needed)
    yield from _loose_ends(system)


def component_doubts(diagram: Diagram, needed: Collection[int]) -> Iterator[str]:
    for index, component in enumerate(diagram.components):
        if index in needed and is_below(component, component.confidence, SURE_COMPONENT):
            yield f"{_called(component)} may not be a component ({component.confidence:.0%} sure)"


def wiring_doubts(diagram: Diagram, needed: Collection[int]) -> Iterator[str]:
    yield from component_doubts(diagram, needed)
    for edge in diagram.edges:
        if edge.source in needed and edge.target in needed and is_below(edge, edge.confidence, SURE_WIRE):
            yield f"{_wire(diagram, edge)} may not be there ({edge.confidence:.0%} sure)"


def sign_doubts(diagram: Diagram, needed: Collection[int]) -> Iterator[str]:
    edges = [edge for edge in diagram.edges if edge.source in needed and edge.target in needed]
    for wire in (*edges, *(port for port in diagram.ports if port.component in needed)):
        if is_below(wire, wire.sign_confidence, SURE_SIGN):
            sign = "minus" if wire.sign < 0 else "plus"
            yield f"the sign of {_wire(diagram, wire)} may not be {sign} ({wire.sign_confidence:.0%} sure)"


def port_doubts(diagram: Diagram, needed: Collection[int]) -> Iterator[str]:
    for port in diagram.ports:
        if port.component in needed and is_below(port, port.confidence, SURE_PORT):
            yield f"{_wire(diagram, port)} may not be there ({port.confidence:.0%} sure)"


def _loose_ends(system: System) -> Iterator[str]:
    """A missed wire has no confidence to doubt, but it leaves a component short of an input or an output."""
    diagram = system.diagram
    inputs = system.input_counts
    used = {edge.source for edge in diagram.edges}
    used |= {port.component for port in diagram.ports if port.direction == "out"}
    for index, component in enumerate(diagram.components):
        if component.confidence is None or component.author == "person" or index in system.terminals:
            continue
        if not inputs[index]:
            yield f"no wire into {_called(component)} was found"
        elif inputs[index] == 1 and component.kind == "sum":
            yield f"only one wire into the sum {_called(component)} was found"
        if index not in used:
            yield f"no wire out of {_called(component)} was found"


def _why_no_gain(component: Component) -> str:
    if component.kind == "product":
        return f"{_called(component)} multiplies signals, which is not linear"
    reason = f"its text, {component.text!r}, is no transfer function" if component.text else "none was read"
    if component.gain:
        try:
            parse_expression(component.gain)
        except NotArithmetic as error:
            reason = f"{component.gain[:60]!r} is not arithmetic ({error})"
    return f"{_called(component)} has no gain: {reason}; give one with {_setting(component)}"


def _called(component: Component) -> str:
    return repr(component.name)


def _setting(component: Component) -> str:
    return "--set " + shlex.quote(f"{printable(component.name)}=EXPR")


def _wire(diagram: Diagram, wire: Edge | Port) -> str:
    if isinstance(wire, Edge):
        source = _called(diagram.components[wire.source])
        return f"the wire from {source} to {_called(diagram.components[wire.target])}"
    name = f" {wire.name!r}" if wire.name else ""
    component = _called(diagram.components[wire.component])
    return (
        f"the input{name} into {component}" if wire.direction == "in" else f"the output{name} of {component}"
    )
