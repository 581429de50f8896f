"""The signals that enter and leave a diagram, each with a name of its own."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ..data.diagram import Port
from ..data.order import unique_names

_SAME_START = 12  # pixels between the starts of two wires that are one signal


@dataclass(frozen=True)
class Signal:
    name: str
    ports: tuple[Port, ...]
    """An input may reach several components. An output has one."""

    @property
    def components(self) -> set[int]:
        return {port.component for port in self.ports}


def input_signals(ports: Iterable[Port]) -> tuple[Signal, ...]:
    """Ports of one name are one signal, and so are nameless ones unless their wires start apart."""
    named = defaultdict(list)
    nameless: list[list[Port]] = []
    for port in ports:
        if port.direction == "out":
            continue
        if port.name:
            named[port.name].append(port)
        elif twins := next((group for group in nameless if _start_together(group[0], port)), None):
            twins.append(port)
        else:
            nameless.append([port])
    groups = [*named.values(), *nameless]
    return _signals(groups, "input")


def _start_together(first: Port, second: Port) -> bool:
    return not (first.route and second.route) or math.dist(first.route[0], second.route[0]) <= _SAME_START


def output_signals(ports: Iterable[Port]) -> tuple[Signal, ...]:
    distinct = {(port.name, port.component): port for port in ports if port.direction == "out"}
    return _signals([[port] for port in distinct.values()], "output")


def _signals(groups: list[list[Port]], default_name: str) -> tuple[Signal, ...]:
    names = unique_names([group[0].name or default_name for group in groups])
    return tuple(Signal(name, tuple(group)) for name, group in zip(names, groups, strict=True))
