"""A structural Verilog-2001 skeleton: an empty module for each component, and one that wires them up."""

import re
import unicodedata

from ..data.diagram import Diagram
from ..data.order import unique_names


def to_verilog(diagram: Diagram, title: str) -> str:
    """Every identifier has a prefix, so none is a keyword or starts with a digit."""
    top = f"diagram_{_identifier(title)}".rstrip("_")
    names = unique_names([_identifier(component.name) or "block" for component in diagram.components])
    sources: list[list[str]] = [[] for _ in names]
    for source, target in sorted({(edge.source, edge.target) for edge in diagram.edges}):
        sources[target].append(names[source])
    drivers = {name for group in sources for name in group}

    modules, instances = [], []
    for component, name, inputs in zip(diagram.components, names, sources, strict=True):
        ports = [("input", f"in_{source}", f"w_{source}") for source in inputs]
        ports += [("output", "out", f"w_{name}")] if name in drivers else []
        declared = ", ".join(f"{direction} wire {port}" for direction, port, _ in ports)
        connected = ", ".join(f".{port}({wire})" for _, port, wire in ports)
        modules.append(f'// Block "{component.shown_name}"\nmodule {top}_{name} ({declared});\nendmodule\n\n')
        instances.append(f"  {top}_{name} u_{name} ({connected});\n")
    wires = [f"  wire w_{name};\n" for name in names if name in drivers]
    return "".join([*modules, f"module {top};\n", *wires, "\n", *instances, "endmodule\n"])


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", text)))[:60]
