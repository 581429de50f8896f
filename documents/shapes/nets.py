"""Connectors that meet carry one signal: where it comes from, and where it goes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from .drawing import Connector, End, Shape


class Terminal(NamedTuple):
    """An end of a net: at a block, or else at a text, at a frame or in the open."""

    connector: Connector
    end: End

    @property
    def other_end(self) -> End:
        return self.connector.finish if self.end is self.connector.start else self.connector.start


@dataclass(frozen=True)
class ConnectorNet:
    connectors: list[Connector]
    sources: list[Terminal]
    sinks: list[Terminal]

    @property
    def has_heads(self) -> bool:
        return any(end.has_head for connector in self.connectors for end in connector.ends)


def find_nets(connectors: list[Connector], blocks: Collection[Shape]) -> list[ConnectorNet]:
    uses = Counter(end.target for connector in connectors for end in connector.ends)
    groups = DisjointSet(connectors)
    joints: set[End] = set()
    for connector in connectors:
        for end in connector.ends:
            target = end.target
            is_dot = isinstance(target, Shape) and target.form == "dot" and target not in blocks
            if isinstance(target, Connector) or (is_dot and uses[target] > 1):
                groups.add(target)
                groups.merge(connector, target)
                joints.add(end)
    members: dict[object, list[Connector]] = {}
    for connector in connectors:
        members.setdefault(groups[connector], []).append(connector)
    return [_directed(net, joints) for net in members.values()]


def _directed(connectors: list[Connector], joints: set[End]) -> ConnectorNet:
    """Arrowheads decide. A plain line supplies what the net lacks, or else runs the way that it was drawn."""
    terminals = [Terminal(wire, end) for wire in connectors for end in wire.ends if end not in joints]
    sinks = [terminal for terminal in terminals if terminal.end.has_head]
    sources = [terminal for terminal in terminals if terminal.other_end.has_head]
    plain = [terminal for terminal in terminals if not (terminal.end.has_head or terminal.other_end.has_head)]
    if sinks and not sources:
        return ConnectorNet(connectors, plain, sinks)
    if sources and not sinks:
        return ConnectorNet(connectors, sources, plain)
    starts = [terminal for terminal in plain if terminal.end is terminal.connector.start]
    finishes = [terminal for terminal in plain if terminal.end is terminal.connector.finish]
    if not sources and not (starts and finishes):
        return ConnectorNet(connectors, plain[:1], plain[1:])
    return ConnectorNet(connectors, sources + starts, sinks + finishes)
