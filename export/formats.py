"""The formats that a diagram can be written in, by the name that `--format` takes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ..data.contest import to_contest
from ..data.diagram import Diagram
from ..data.native import to_native
from ..data.order import with_unique_names
from ..data.text import printable
from .dot import to_dot
from .drawio import to_drawio
from .graphml import to_graphml
from .mermaid import to_mermaid
from .verilog import to_verilog

Renderer = Callable[[Diagram, str], str]
"""From a diagram and its title to the text of a file."""


class Format(NamedTuple):
    suffix: str
    render: Renderer


def _json(convert: Callable[[Diagram], dict[str, Any]]) -> Renderer:
    return lambda diagram, _: json.dumps(convert(diagram), ensure_ascii=False, indent=2) + "\n"


def _with_printable_text(render: Renderer) -> Renderer:
    def clean_and_render(diagram: Diagram, title: str) -> str:
        clean = replace(
            diagram,
            components=_printable(diagram.components, "name", "text", "caption", "gain", "group"),
            edges=_printable(diagram.edges, "label"),
            ports=_printable(diagram.ports, "name"),
            groups=_printable(diagram.groups, "name"),
        )
        return render(with_unique_names(clean), printable(title))

    return clean_and_render


def _printable(records: Iterable[Any], *fields: str) -> tuple[Any, ...]:
    return tuple(
        replace(record, **{field: printable(getattr(record, field)) for field in fields})
        for record in records
    )


FORMATS = {
    "json": Format(".json", _json(to_native)),
    "contest": Format(".json", _json(to_contest)),
    "dot": Format(".dot", _with_printable_text(to_dot)),
    "mermaid": Format(".mmd", _with_printable_text(to_mermaid)),
    "graphml": Format(".graphml", _with_printable_text(to_graphml)),
    "drawio": Format(".drawio", _with_printable_text(to_drawio)),
    "verilog": Format(".v", _with_printable_text(to_verilog)),
}
