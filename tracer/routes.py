"""The likeliest route from each box to each other, given the probability of every move."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from .features import MoveKind, WireInputs, move_kinds

PAIR_FEATURES = 14
# Routes below a probability of e^-9 in both directions are no candidates.
MAX_COST = 9.0


@dataclass(frozen=True)
class Routes:
    pairs: np.ndarray
    """Source and target box. A pair's reverse is always there too."""
    steps: np.ndarray
    """Each pair's moves from last to first, padded with -1."""


class EdgeInputs(NamedTuple):
    steps: np.ndarray
    pairs: np.ndarray
    """Source, target, the row of the reverse pair, and the route's first move."""
    geometry: np.ndarray


class RouteSearch:
    """Shortest paths from every box. Its nodes are the arms, then boxes as sources, then boxes as targets."""

    def __init__(self, inputs: WireInputs, logits: np.ndarray, box_count: int) -> None:
        arm_count = len(inputs.arms)
        kind = move_kinds(inputs)
        arrival, departure = inputs.moves.T
        box = inputs.groups[arrival, 2] - 1
        self.first_target = arm_count + box_count
        self.node_count = arm_count + 2 * box_count
        self.tails = np.where(kind == MoveKind.START, arm_count + box, arrival ^ 1)
        self.heads = np.where(kind == MoveKind.END, self.first_target + box, departure)
        self.move_costs = np.logaddexp(0, -logits.astype(float)) + 1e-6
        costs = csr_array((self.move_costs, (self.tails, self.heads)), shape=(self.node_count,) * 2)
        sources = arm_count + np.arange(box_count)
        self.cost, self.previous = dijkstra(costs, indices=sources, return_predecessors=True)

    def best_routes(self, wanted: np.ndarray | None = None) -> Routes:
        """`wanted` marks pairs to keep however unlikely, as training needs the true ones."""
        cost = self.cost[:, self.first_target :]
        kept = cost < MAX_COST if wanted is None else (cost < MAX_COST) | (wanted & np.isfinite(cost))
        pairs = np.argwhere((kept | kept.T) & ~np.eye(len(cost), dtype=bool))
        return Routes(pairs, self._steps(pairs[:, 0], self.first_target + pairs[:, 1]))

    def arrivals(self, source: int, target: int, max_cost: float) -> list[np.ndarray]:
        """The best route to each place at which the target can be entered, the likeliest first."""
        ends = np.flatnonzero(self.heads == self.first_target + target)
        cost = self.cost[source, self.tails[ends]] + self.move_costs[ends]
        ends = ends[np.argsort(cost)][: (cost < max_cost).sum()]
        if len(ends) < 2:
            return []
        steps = np.column_stack([ends, self._steps(np.full(len(ends), source), self.tails[ends])])
        return [row[row >= 0] for row in steps]

    def _steps(self, sources: np.ndarray, here: np.ndarray) -> np.ndarray:
        keys = self.tails * self.node_count + self.heads
        by_key = np.argsort(keys)
        steps = []
        while ((before := self.previous[sources, here].astype(int)) >= 0).any():
            move = by_key[np.searchsorted(keys, before * self.node_count + here, sorter=by_key)]
            steps.append(np.where(before >= 0, move, -1))
            here = np.where(before >= 0, before, here)
        return np.column_stack(steps) if steps else np.empty((0, 0), int)


def edge_inputs(routes: Routes, boxes: np.ndarray) -> EdgeInputs:
    source, target = routes.pairs.T
    rows, step_count = np.arange(len(source)), (routes.steps >= 0).sum(1)
    row_of = np.zeros((len(boxes), len(boxes)), int)
    row_of[source, target] = rows
    pairs = np.column_stack([source, target, row_of[target, source], routes.steps[rows, step_count - 1]])
    centre, size = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).clip(1)
    offset = centre[target] - centre[source]
    gap = np.abs(offset) - (size[source] + size[target]) / 2
    place = (centre - centre.mean(0)) / (np.ptp(centre, axis=0) + 80)
    columns = [
        np.arcsinh(np.hstack([offset, gap]) / 40) / 2,
        np.log(np.hstack([size[source], size[target]]) / 80),
        place[source],
        place[target],
        np.log(step_count) - 1.5,
        np.full(len(rows), np.log(len(boxes) / 10)),
    ]
    return EdgeInputs(
        routes.steps.astype(np.int64), pairs.astype(np.int64), np.column_stack(columns).astype(np.float32)
    )
