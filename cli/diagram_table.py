"""A recognised diagram, for people to read."""

from typing import TextIO

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table

from ..analysis.confidence import SURE_KIND, SURE_PORT, SURE_SIGN, is_below, is_misread
from ..data.diagram import Component, Diagram, Edge, Port
from ..export.wires import is_doubtful
from ..workflow import Result


def print_table(title: str, result: Result, file: TextIO) -> None:
    diagram = result.diagram
    console = Console(file=file, markup=False, emoji=False, highlight=False)
    counts = f"{len(diagram.components)} components, {len(diagram.edges)} edges"
    console.print(
        _printable(f"{title}: {counts if diagram.components else 'no components found'}"), soft_wrap=True
    )
    if diagram.components:
        table = Table("#", "Component", "Box", "Outputs", box=SIMPLE_HEAD, show_edge=False)
        for column in table.columns:
            column.overflow = "fold"
        for index, component in enumerate(diagram.components):
            box = " ".join(str(round(corner)) for corner in component.box)
            table.add_row(
                str(index + 1), _printable(_name(component)), box, _printable(_outputs(diagram, index))
            )
        console.print(table)
    for direction, heading in (("in", "Inputs"), ("out", "Outputs")):
        if ports := [_port(diagram, port) for port in diagram.ports if port.direction == direction]:
            console.print(_printable(f"{heading}: {', '.join(ports)}"))
    for question in diagram.questions:
        console.print(_printable(f"Q: {question.text}"))
        console.print(_printable(f"A: {question.answer}"))
    console.print()


def _name(component: Component) -> str:
    name = component.name
    if is_misread(component):
        name += f" (text {component.text_confidence:.0%})"
    if component.kind in ("sum", "product") and is_below(component, component.kind_confidence, SURE_KIND):
        name += f" ({component.kind} {component.kind_confidence:.0%})"
    return name


def _outputs(diagram: Diagram, source: int) -> str:
    outputs = [
        diagram.components[edge.target].name
        + _sign(edge)
        + (f" ({edge.confidence:.0%})" if is_doubtful(edge) else "")
        for edge in diagram.edges
        if edge.source == source
    ]
    return ", ".join(outputs + ["(no usable answer)"] * diagram.components[source].unanswered)


def _port(diagram: Diagram, port: Port) -> str:
    way = "to" if port.direction == "in" else "from"
    doubt = f" ({port.confidence:.0%})" if is_below(port, port.confidence, SURE_PORT) else ""
    return f"{port.name or '(no name)'} {way} {diagram.components[port.component].name}{_sign(port)}{doubt}"


def _sign(wire: Edge | Port) -> str:
    if is_below(wire, wire.sign_confidence, SURE_SIGN):
        return f" ({'minus' if wire.sign < 0 else 'plus'} {wire.sign_confidence:.0%})"
    return " (minus)" if wire.sign < 0 else ""


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
