"""A recognised diagram, for people to read."""

from typing import TextIO

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table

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
                str(index + 1), _printable(component.name), box, _printable(_outputs(result, index))
            )
        console.print(table)
    for question in diagram.questions:
        console.print(_printable(f"Q: {question.text}"))
        console.print(_printable(f"A: {question.answer}"))
    console.print()


def _outputs(result: Result, source: int) -> str:
    outputs = [
        result.diagram.components[edge.target].name
        + (f" ({edge.confidence:.0%})" if is_doubtful(edge) else "")
        for edge in result.diagram.edges
        if edge.source == source
    ]
    return ", ".join(outputs + ["(no usable answer)"] * result.diagram.components[source].unanswered)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
