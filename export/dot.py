"""Graphviz's DOT language."""

from ..data.diagram import Diagram
from .wires import all_wires, grouped_nodes, is_doubtful, port_nodes, wire_text

# Graphviz expands backslash codes and HTML entities even in a quoted label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_SHAPES = {"sum": ", shape=circle", "product": ", shape=Mcircle", "gain": ", shape=cds"}


def to_dot(diagram: Diagram, title: str) -> str:
    lines = ["rankdir=LR", "node [shape=box]"]
    for number, component in enumerate(diagram.components, 1):
        lines.append(
            f"n{number} [label={_quoted(component.shown_name)}{_SHAPES.get(component.kind or '', '')}]"
        )
    for node, signal in port_nodes(diagram).items():
        lines.append(f"{node} [label={_quoted(signal.name)}, shape=plaintext]")
    for number, (name, members) in enumerate(grouped_nodes(diagram).items(), 1):
        lines.append(f"subgraph cluster_{number} {{ label={_quoted(name)}; {'; '.join(members)} }}")
    for source, target, wire in all_wires(diagram):
        attributes = [f"label={_quoted(wire_text(wire))}"] if wire_text(wire) else []
        attributes += ["style=dashed"] if is_doubtful(wire) else []
        lines.append(f"{source} -> {target}" + (f" [{', '.join(attributes)}]" if attributes else ""))
    return f"digraph {_quoted(title)} {{\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
