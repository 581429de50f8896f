"""Graphviz's DOT language."""

from ..data.diagram import Diagram
from .wires import is_doubtful

# Graphviz expands backslash codes and HTML entities even in a quoted label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def to_dot(diagram: Diagram, title: str) -> str:
    lines = ["rankdir=LR", "node [shape=box]"]
    lines += [f"n{i} [label={_quoted(c.shown_name)}]" for i, c in enumerate(diagram.components, 1)]
    lines += [
        f"n{edge.source + 1} -> n{edge.target + 1}" + (" [style=dashed]" if is_doubtful(edge) else "")
        for edge in diagram.edges
    ]
    return f"digraph {_quoted(title)} {{\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
