"""A diagram as a linear system: a gain for each component, signed wires, and named inputs and outputs."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import networkx

from ..data.diagram import Component, Diagram, Direction, Port
from ..runtime.errors import UserError
from .arithmetic import ONE, Expression, NotArithmetic, loose_name, parse_expression, substituted
from .printed import parse_printed, printed_gain
from .signals import Signal, input_signals, output_signals

_MAX_NODES = 600  # which also bounds the depth of recursion
_TERMINALS = {
    "in": re.compile(r"(?i)(?:in|input|step|ramp|source|ref|reference|set ?point|输入)[ _]?\d*"),
    "out": re.compile(r"(?i)(?:out|output|scope|sink|display|simout|输出)[ _]?\d*"),
}


class Unsolvable(UserError):
    """No answer can be stood behind. Each reason names a block, a sign or a wire."""

    def __init__(self, *reasons: str) -> None:
        super().__init__(*reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        return "\n".join(self.reasons)


@dataclass(frozen=True)
class System:
    diagram: Diagram
    gains: Mapping[int, Expression]
    """By component, for those that have one."""
    given: frozenset[int]
    """The components whose gain was supplied, not read."""
    terminals: frozenset[int]
    """Blocks such as `Step` and `Scope`, which stand for ports."""
    inputs: tuple[Signal, ...]
    outputs: tuple[Signal, ...]

    @cached_property
    def graph(self) -> networkx.DiGraph:
        return wiring(self.diagram)

    @cached_property
    def input_counts(self) -> Counter[int]:
        entering = [port.component for port in self.diagram.ports if port.direction == "in"]
        return Counter([*entering, *(edge.target for edge in self.diagram.edges)])

    def is_named_function(self, index: int) -> bool:
        """Whether a block may have dynamics that its gain does not spell out, as `G(s)` and `H_1` may."""
        component = self.diagram.components[index]
        symbols = self.gains[index].names - {"s", "z", "pi"}
        if index in self.given or not symbols:
            return False
        if re.search(r"[^\W\d] ?\([sSzZ]\)", component.text):
            return True
        is_coefficient = component.kind == "gain" or self.gains[index].names & {"s", "z"}
        return not is_coefficient and any(symbol[0].isupper() and symbol[0] != "K" for symbol in symbols)

    def only_pair(self, *names: str) -> tuple[Signal, Signal]:
        """The input and the output that are named, in that order. The only one needs no name."""
        inputs = {loose_name(signal.name) for signal in self.inputs}
        sources = [name for name in names if loose_name(name) in inputs]
        targets = [name for name in names if name not in sources]
        if len(sources) > 1 or len(targets) > 1 or list(names) != sources + targets:
            raise Unsolvable("the signals that are named do not go from an input to an output")
        starts = self.select("in", min(sources, default=None))
        ends = self.select("out", min(targets, default=None))
        starts = [signal for signal in starts if is_reference_name(signal.name)] or starts
        if len(starts) * len(ends) > 1:
            raise Unsolvable("the diagram has several inputs or outputs, so the question must name them")
        return starts[0], ends[0]

    def between(self, source: Signal, target: Signal) -> set[int]:
        """The components that `source` drives and that drive `target`. No other can change the result."""
        return _reached(self.graph, source.components) & _reached(
            self.graph.reverse(copy=False), target.components
        )

    def select(self, direction: Direction, name: str | None) -> tuple[Signal, ...]:
        """The ports of that name, or all. A named wire or a component also serves as an output."""
        signals = self.inputs if direction == "in" else self.outputs
        word = "input" if direction == "in" else "output"
        if name is None:
            if not signals:
                raise Unsolvable(f"no {word} was found; name a component with --{word}")
            return signals
        wires = {
            (edge.label, edge.source) for edge in self.diagram.edges if edge.label and direction == "out"
        }
        places = [*sorted(wires), *((c.name, i) for i, c in enumerate(self.diagram.components))]
        inner = [Signal(label, (Port(label, direction, index),)) for label, index in places]
        for spelling in (str, loose_name, without_argument):
            for candidates in (signals, inner):
                if found := [signal for signal in candidates if spelling(signal.name) == spelling(name)]:
                    return tuple(found)
        known = ", ".join(signal.name for signal in signals) or "none"
        raise UserError(f"no {word} or component is called {name!r}; the {word}s are: {known}")


def wiring(diagram: Diagram) -> networkx.DiGraph:
    """A graph of the components' indices. An edge's `signs` are those of its parallel wires."""
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(len(diagram.components)))
    for edge in diagram.edges:
        graph.add_edge(edge.source, edge.target)
        graph.edges[edge.source, edge.target].setdefault("signs", []).append(edge.sign)
    return graph


def linear_system(diagram: Diagram, settings: Mapping[str, str | float] | None = None) -> System:
    """`settings` give a component, by its name, a gain, or a symbol a value."""
    gains = {}
    for index, component in enumerate(diagram.components):
        gain = _own_gain(component)
        if gain:
            gains[index] = gain
    given = _apply(settings or {}, diagram, gains)
    terminals = _terminal_ports(diagram, gains)
    gains |= {port.component: ONE for port in terminals}
    ports = [*diagram.ports, *terminals]
    ends = frozenset(port.component for port in terminals)
    return System(diagram, gains, frozenset(given), ends, input_signals(ports), output_signals(ports))


def parse_typed(text: str) -> Expression:
    """What a person types for a gain: as in a block, such as `1/(Ts+1)`, or with names that are words."""
    is_explicit = bool(re.search(r"\*|(?<![_A-Za-z])[A-Za-z][a-z]{3}", text))
    try:
        return parse_expression(text) if is_explicit else parse_printed(text)
    except NotArithmetic as error:
        raise NotArithmetic(f"{text[:60]!r} is not arithmetic: {error}") from error


def _own_gain(component: Component) -> Expression | None:
    if component.kind == "product":
        return None
    default = "1" if component.kind == "sum" else printed_gain(component.text)
    try:
        return parse_expression(component.gain or default)
    except NotArithmetic:
        return None


def _apply(settings: Mapping[str, str | float], diagram: Diagram, gains: dict[int, Expression]) -> set[int]:
    """Put the settings into `gains`, and return the components that got a new one."""
    pending = {name.strip(): parse_typed(str(text)) for name, text in settings.items()}
    given = set()
    while pending:
        # `G=k/s` goes before `k=3`, whichever was typed first.
        name = min(pending, key=lambda name: sum(bool(_symbols_called(name, v)) for v in pending.values()))
        value = pending.pop(name)
        components = _components_called(name, diagram.components)
        symbols = {symbol for gain in gains.values() for symbol in _symbols_called(name, gain)}
        if not components and not symbols:
            names = ", ".join(component.name for component in diagram.components)
            raise UserError(f"no component or symbol is called {name!r}; the components are: {names}")
        if not (components and _symbols_called(name, value)):  # `K=K/s` changes only the block `K`
            for index, gain in gains.items():
                gains[index] = substituted(gain, dict.fromkeys(symbols, value))
                if next(islice(gains[index].walk(), _MAX_NODES, None), None):
                    raise Unsolvable(f"with {name} set, a gain is too long to compute with")
        gains |= dict.fromkeys(components, value)
        given.update(components)
    return given


def _symbols_called(name: str, gain: Expression) -> set[str]:
    return {symbol for symbol in gain.names if loose_name(symbol) == without_argument(name)}


def _components_called(name: str, components: Sequence[Component]) -> list[int]:
    exact = [index for index, component in enumerate(components) if component.name == name]
    return exact or [
        index
        for index, component in enumerate(components)
        if loose_name(name)
        in {loose_name(said) for said in (component.name, component.text, component.caption) if said}
    ]


def is_reference_name(name: str) -> bool:
    """With several inputs, "the" transfer function is the one from this."""
    return without_argument(name).lower() in ("r", "ref", "reference", "setpoint")


def without_argument(name: str) -> str:
    return re.sub(r"\([sztnk]\)$", "", loose_name(name))


def _terminal_ports(diagram: Diagram, gains: Mapping[int, Expression]) -> list[Port]:
    """Ports for the blocks in which a signal starts or ends, and which say that they do no more."""
    fed = {edge.target for edge in diagram.edges} | {
        p.component for p in diagram.ports if p.direction == "in"
    }
    used = {edge.source for edge in diagram.edges} | {
        p.component for p in diagram.ports if p.direction == "out"
    }
    ports = []
    for index in sorted(fed ^ used):
        component = diagram.components[index]
        direction = "out" if index in fed else "in"
        says_so = any(_TERMINALS[direction].fullmatch(text) for text in (component.text, component.caption))
        is_signal = not diagram.ports and re.fullmatch(r"[RUXDCYruxdcy] ?[(\[][sztnk][)\]]", component.text)
        if is_signal or (says_so and index not in gains):
            ports.append(Port(component.name, direction, index))
    return ports


def _reached(graph: networkx.DiGraph, starts: set[int]) -> set[int]:
    return {index for layer in networkx.bfs_layers(graph, list(starts)) for index in layer}
