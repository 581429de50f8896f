"""Which row and column each node takes.

Graphviz finds the layers and their order. That layout grows with the longest path, so it is then folded
into a table as wide as a page, where aligned nodes get straight arrows. Graphviz is given generated names
only: no label reaches it, so none can be read as DOT.
"""

import math
from typing import Any

import networkx
import numpy as np
import pygraphviz
from scipy.optimize import linear_sum_assignment

from ..contract import Contract

Table = dict[str, tuple[int, int]]
"""Column and row by node id."""

# Costs, in cells of wire.
_BEND = 0.9
_DETOUR = 2.5
_CROSSING = 1.5
_LEFTWARD, _UPWARD = 0.35, 0.9
_MISPLACED_END = 0.7
_AREA = 0.25
_INTRUSION = 12
_MOVES_PER_NODE = 30
_MAX_MOVES = 700


def arrange(contract: Contract, columns: int, attempt: int = 0) -> Table | None:
    """None if two boundaries overlap, or one holds a stranger. Later attempts have more rows to use."""
    count = len(contract.nodes)
    rows = math.ceil(count / columns) + 2 + attempt
    cells = np.array([(column, row) for row in range(rows) for column in range(columns)], dtype=np.int16)
    wanted = _layers(contract) * (columns - 1, rows - 1)
    start = cells[linear_sum_assignment(((wanted[:, None] - cells) ** 2).sum(-1))[1]]
    cost, random = _Cost(contract), np.random.default_rng(attempt)
    moves = min(_MOVES_PER_NODE * count, _MAX_MOVES)
    results = np.array([_anneal(start, cells, cost, moves, random) for _ in range(_restarts(count))])
    spots = results[np.argmin(cost(results))]
    if cost.intrusions(spots[None])[0]:
        return None
    packed = zip(*(np.unique(axis, return_inverse=True)[1].tolist() for axis in spots.T), strict=True)
    return dict(zip(contract.by_id, packed, strict=True))


def _restarts(nodes: int) -> int:
    """A few nodes have one obvious arrangement, and with many, each search is slow."""
    return 5 if 7 <= nodes <= 20 else 1


def _anneal(
    spots: np.ndarray, cells: np.ndarray, cost: "_Cost", moves: int, random: np.random.Generator
) -> np.ndarray:
    for move, temperature in enumerate(np.geomspace(2.0, 0.1, moves)):
        # One node tries every cell at once, changing places with whatever is there.
        node = move % len(spots)
        options = np.where((spots == cells[:, None]).all(-1, keepdims=True), spots[node], spots)
        options[:, node] = cells
        spots = options[np.argmin(cost(options) - temperature * random.gumbel(size=len(cells)))]
    return spots


def _layers(contract: Contract) -> np.ndarray:
    """Graphviz's positions, scaled to the unit square with the first layer on top."""
    graph = pygraphviz.AGraph(directed=True, splines="none", newrank="true")
    names = {node.id: f"n{index}" for index, node in enumerate(contract.nodes)}
    graph.add_nodes_from(names.values(), label="", shape="box")
    for index, owner in enumerate(contract.owners):
        graph.add_subgraph([names[n.id] for n in contract.nodes if n.owner == owner], f"cluster{index}")
    for edge, forward in zip(contract.edges, _forward(contract), strict=True):
        graph.add_edge(*(names[end] for end in edge.ends[:: 1 if forward else -1]))
    graph.layout("dot")
    placed: list[Any] = [graph.get_node(name) for name in names.values()]
    positions = np.array([node.attr["pos"].split(",") for node in placed], float)
    graph.close()
    positions *= (1, -1)
    return (positions - positions.min(0)) / np.ptp(positions, axis=0).clip(1)


def _forward(contract: Contract) -> list[bool]:
    """Which edges follow the reading order. Each loop is cut at an update, or else at its return."""
    acyclic = networkx.DiGraph()
    acyclic.add_nodes_from(contract.by_id)
    order = {node.id: index for index, node in enumerate(contract.nodes)}
    for edge in sorted(contract.edges, key=lambda e: (e.kind == "update", order[e.target] < order[e.source])):
        if not networkx.has_path(acyclic, edge.target, edge.source):
            acyclic.add_edge(*edge.ends)
    return [acyclic.has_edge(*edge.ends) for edge in contract.edges]


class _Cost:
    """How untidy each arrangement is. Arrangements are indexed [option, node, axis]."""

    def __init__(self, contract: Contract) -> None:
        index = {node.id: number for number, node in enumerate(contract.nodes)}
        self.sources, self.targets = np.array([[index[end] for end in e.ends] for e in contract.edges]).T
        self.forward = np.array(_forward(contract))
        self.inputs, self.outputs = (
            np.array([n.type == t for n in contract.nodes]) for t in ("input", "output")
        )
        self.members = [
            np.array([node.owner == owner for node in contract.nodes]) for owner in contract.owners
        ]

    def __call__(self, spots: np.ndarray) -> np.ndarray:
        x, y = spots[..., 0], spots[..., 1]
        x1, y1, x2, y2 = x[:, self.sources], y[:, self.sources], x[:, self.targets], y[:, self.targets]
        dx, dy = x2 - x1, y2 - y1
        # Each edge against each node: which side of it the node is on, and how far along.
        across, down = x[:, None] - x1[..., None], y[:, None] - y1[..., None]
        side = np.sign(dx[..., None] * down - dy[..., None] * across)
        along = dx[..., None] * across + dy[..., None] * down
        in_the_way = ((side == 0) & (along > 0) & (along < (dx**2 + dy**2)[..., None])).any(-1)
        parts = side[..., self.sources] * side[..., self.targets] < 0
        wires = abs(dx) + abs(dy) + _BEND * (dx * dy != 0) + _DETOUR * in_the_way
        wires += self.forward * (_LEFTWARD * (dx < 0) + _UPWARD * (dy < 0))
        from_start, to_end = x + y - (x + y).min(1, keepdims=True), y.max(1, keepdims=True) - y
        return (
            wires.sum(1)
            + _CROSSING * (parts & parts.transpose(0, 2, 1)).sum((1, 2)) / 2
            + _MISPLACED_END * (from_start[:, self.inputs].sum(1) + to_end[:, self.outputs].sum(1))
            + _AREA * sum((np.ptp(group, axis=1) + 1).prod(-1) for group in (spots, *self._groups(spots)))
            + _INTRUSION * self.intrusions(spots)
        )

    def _groups(self, spots: np.ndarray) -> list[np.ndarray]:
        return [spots[:, members] for members in self.members]

    def intrusions(self, spots: np.ndarray) -> np.ndarray:
        frames = [(group.min(1), group.max(1)) for group in self._groups(spots)]
        count = np.zeros(len(spots))
        for index, (low, high) in enumerate(frames):
            strangers = spots[:, ~self.members[index]]
            count += ((strangers >= low[:, None]) & (strangers <= high[:, None])).all(-1).sum(1)
            count += sum(((low <= end) & (start <= high)).all(-1) for start, end in frames[:index])
        return count
