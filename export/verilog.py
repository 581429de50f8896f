"""A structural Verilog-2001 skeleton: an empty module for each component, and one that wires them up."""

import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

from ..analysis.arithmetic import spelt_out
from ..analysis.signals import input_signals, output_signals
from ..data.diagram import Diagram
from ..data.order import unique_names


class _Pin(NamedTuple):
    direction: str
    name: str
    net: str
    is_negated: bool = False


def to_verilog(diagram: Diagram, title: str) -> str:
    """Every identifier has a prefix, so none is a keyword or starts with a digit."""
    top = f"diagram_{_identifier(title)}".rstrip("_")
    names = unique_names([_identifier(component.name) or "block" for component in diagram.components])
    nets = _nets(diagram, names)
    pins: list[list[_Pin]] = [[] for _ in names]
    for edge in sorted(diagram.edges, key=lambda edge: edge.source):
        net = nets[edge.source][edge.label]
        pins[edge.target].append(_Pin("input", f"in_{names[edge.source]}", net, edge.sign < 0))

    inputs = input_signals(diagram.ports)
    outputs = output_signals(diagram.ports)
    input_names = unique_names([f"i_{_signal_name(signal.name)}" for signal in inputs])
    output_names = unique_names([f"o_{_signal_name(signal.name)}" for signal in outputs])
    for signal, name in zip(inputs, input_names, strict=True):
        for port in signal.ports:
            pins[port.component].append(_Pin("input", f"in_{name[2:]}", name, port.sign < 0))
    assignments = [
        f"  assign {name} = {nets[signal.ports[0].component][signal.ports[0].name]};\n"
        for signal, name in zip(outputs, output_names, strict=True)
    ]

    modules = []
    instances = []
    wires = []
    for index, (component, name) in enumerate(zip(diagram.components, names, strict=True)):
        driven = list(dict.fromkeys(nets[index].values()))
        pins[index] += [_Pin("output", "out" if len(driven) == 1 else f"out{net[1:]}", net) for net in driven]
        pin_names = unique_names([pin.name for pin in pins[index]])
        own = [pin._replace(name=unique) for pin, unique in zip(pins[index], pin_names, strict=True)]
        declared = ", ".join(
            f"{pin.direction} wire {pin.name}" + " /* minus */" * pin.is_negated for pin in own
        )
        connected = ", ".join(f".{pin.name}({pin.net})" for pin in own)
        gain = f', gain "{component.gain}"' if component.gain else ""
        modules.append(
            f'// Block "{component.shown_name}"{gain}\nmodule {top}_{name} ({declared});\nendmodule\n\n'
        )
        instances.append(f"  {top}_{name} u_{name} ({connected});\n")
        wires += [f"  wire {net};\n" for net in driven]
    ports = [f"input wire {name}" for name in input_names] + [f"output wire {name}" for name in output_names]
    header = f"module {top} ({', '.join(ports)});\n" if ports else f"module {top};\n"
    return "".join([*modules, header, *wires, "\n", *instances, *assignments, "endmodule\n"])


def _nets(diagram: Diagram, names: list[str]) -> list[dict[str, str]]:
    """For each component, the net that carries each of its labels and output ports.

    A component has one net, unless its wires have several names.
    """
    labels = defaultdict(set)
    uses = defaultdict(set)
    for edge in diagram.edges:
        uses[edge.source].add(edge.label)
        if edge.label:
            labels[edge.source].add(edge.label)
    for port in diagram.ports:
        if port.direction == "out":
            uses[port.component].add(port.name)

    def carrier(source: int, use: str) -> tuple[int, str]:
        return source, use if len(labels[source]) > 1 else min(labels[source], default="")

    carriers = sorted({carrier(source, use) for source in uses for use in uses[source]})
    wanted = [f"w_{_signal_name(label) if label else names[source]}" for source, label in carriers]
    net_names = dict(zip(carriers, unique_names(wanted), strict=True))
    return [{use: net_names[carrier(i, use)] for use in sorted(uses.get(i, ()))} for i in range(len(names))]


def _signal_name(name: str) -> str:
    return _identifier(spelt_out(name)) or "signal"


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", text)))[:60]
