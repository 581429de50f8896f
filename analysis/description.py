"""What a diagram says and what follows from it, in words: for people, and for a model's prompt."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ..data.diagram import Component, Diagram, Edge, Port
from ..data.text import printable
from ..runtime.errors import UserError
from .arithmetic import written
from .confidence import SURE_SIGN, is_below, is_misread

if TYPE_CHECKING:
    from .transfer import TransferFunction

_MAX_FUNCTIONS = 4
_MAX_LINE = 400


def properties(function: "TransferFunction") -> dict[str, str]:
    """The characteristic polynomial and, with numbers, the poles, zeros, stability and DC gain."""
    from .poles import MAX_ORDER, show_number

    if not function.ratio.numerator:
        return {}
    found = {"Characteristic polynomial": written(function.characteristic, spaced=True)}
    dynamics = function.dynamics
    if dynamics is None:
        return found
    for name, roots in (("Poles", dynamics.poles), ("Zeros", dynamics.zeros)):
        listed = (
            f"not computed above order {MAX_ORDER}" if roots is None else ", ".join(map(show_number, roots))
        )
        found[name] = listed or "none"
    if dynamics.stability:
        found["Stability"] = dynamics.stability
        if dynamics.hidden_poles:
            hidden = ", ".join(map(show_number, dynamics.hidden_poles))
            found["Stability"] += (
                f" from input to output; not stable inside, where a zero cancels a pole at {hidden}"
            )
    found["DC gain"] = show_number(dynamics.dc_gain).replace("inf", "infinite")
    return found


def describe(diagram: Diagram) -> str:
    """Paragraphs for a prompt that already lists the connections. Empty for names and edges alone."""
    names = [component.name or f"#{number}" for number, component in enumerate(diagram.components, 1)]
    blocks = [
        f"{name}: {said}" for name, c in zip(names, diagram.components, strict=True) if (said := _says(c))
    ]
    wires = [
        f"{names[edge.source]} -> {names[edge.target]}: {', '.join(filter(None, [edge.label, _sign(edge)]))}"
        for edge in diagram.edges
        if edge.label or _sign(edge)
    ]
    ports = []
    for port in diagram.ports:
        place = "enters" if port.direction == "in" else "leaves"
        sign = f" ({_sign(port)})" if _sign(port) else ""
        ports.append(f"{port.name or 'A signal'} {place} {names[port.component]}{sign}")
    sections = {
        "Components": blocks,
        "Signals and signs": wires,
        "Ports": ports,
        "Computed": [*_results(diagram)],
    }
    return "".join(
        f"{title}:\n" + "".join(f"{printable(line)}\n" for line in lines) + "\n"
        for title, lines in sections.items()
        if lines
    )


def _says(component: Component) -> str:
    """What the name does not say already."""
    parts = [component.kind] if component.kind not in (None, "block") else []
    fields = {
        "text": component.text,
        "caption": component.caption,
        "gain": component.gain,
        "in": component.group,
    }
    parts += [f"{field} {value}" for field, value in fields.items() if value not in ("", component.name)]
    parts += ["may be misread"] if is_misread(component) else []
    return ", ".join(filter(None, parts))


def _sign(wire: Edge | Port) -> str:
    if is_below(wire, wire.sign_confidence, SURE_SIGN):
        return "sign unclear"
    return "minus" if wire.sign < 0 else ""


def _results(diagram: Diagram) -> Iterator[str]:
    if not diagram.ports or not any(component.gain for component in diagram.components):
        return
    from .transfer import transfer_functions  # SymPy is slow to import

    with suppress(UserError):
        for function in transfer_functions(diagram)[:_MAX_FUNCTIONS]:
            lines = [str(function), *(f"{name}: {value}" for name, value in properties(function).items())]
            if all(len(line) <= _MAX_LINE for line in lines):
                yield from lines
