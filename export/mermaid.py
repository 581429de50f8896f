"""A Mermaid flowchart."""

import re

from ..data.diagram import Diagram
from .wires import all_wires, grouped_nodes, is_doubtful, port_nodes, wire_text

# Mermaid reads HTML, Markdown, formulas, icons and links in a quoted label, and `direction LR` anywhere.
_MARKUP = re.compile(r"""[!"#$%&'*:;<>@\[\\\]^_`{|}~ﬂ¶]|^[-+]|[.)](?= |$)|(?<=[wW]{3})\.|(?<=direction)\s""")
_BRACKETS = {"sum": ("((", "))"), "product": ("((", "))")}


def to_mermaid(diagram: Diagram, title: str) -> str:
    lines = []
    for number, component in enumerate(diagram.components, 1):
        opening, closing = _BRACKETS.get(component.kind or "", ("[", "]"))
        lines.append(f'n{number}{opening}"{_escaped(component.shown_name)}"{closing}')
    lines += [f'{node}(["{_escaped(signal.name)}"])' for node, signal in port_nodes(diagram).items()]
    for number, (name, members) in enumerate(grouped_nodes(diagram).items(), 1):
        lines += [f'subgraph g{number} ["{_escaped(name)}"]', *(f"  {member}" for member in members), "end"]
    for source, target, wire in all_wires(diagram):
        arrow = "-.->" if is_doubtful(wire) else "-->"
        label = f'|"{_escaped(wire_text(wire))}"|' if wire_text(wire).strip() else ""
        lines.append(f"{source} {arrow}{label} {target}")
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"#{ord(match[0])};", text)
