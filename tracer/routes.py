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


def best_routes(
    inputs: WireInputs, logits: np.ndarray, box_count: int, wanted: np.ndarray | None = None
) -> Routes:
    """`wanted` marks pairs to keep however unlikely, as training needs the true ones."""
    # The search runs over arms, then boxes as sources, then boxes as targets.
    arm_count, kind = len(inputs.arms), move_kinds(inputs)
    arrival, departure = inputs.moves.T
    box = inputs.groups[arrival, 2] - 1
    tails = np.where(kind == MoveKind.START, arm_count + box, arrival ^ 1)
    heads = np.where(kind == MoveKind.END, arm_count + box_count + box, departure)
    shape = (arm_count + 2 * box_count,) * 2
    costs = csr_array((np.logaddexp(0, -logits.astype(float)) + 1e-6, (tails, heads)), shape=shape)
    cost, previous = dijkstra(costs, indices=arm_count + np.arange(box_count), return_predecessors=True)
    cost = cost[:, -box_count:]
    kept = cost < MAX_COST if wanted is None else (cost < MAX_COST) | (wanted & np.isfinite(cost))
    pairs = np.argwhere((kept | kept.T) & ~np.eye(box_count, dtype=bool))

    keys = tails * shape[0] + heads
    by_key = np.argsort(keys)
    here, steps = arm_count + box_count + pairs[:, 1], []
    while ((before := previous[pairs[:, 0], here].astype(int)) >= 0).any():
        move = by_key[np.searchsorted(keys, before * shape[0] + here, sorter=by_key)]
        steps.append(np.where(before >= 0, move, -1))
        here = np.where(before >= 0, before, here)
    return Routes(pairs, np.column_stack(steps) if steps else np.empty((0, 0), int))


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
