"""Where wires end in the open. Each end gets a box of its own, so that the tracer can follow its wire."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from .gaps import unit
from .sheet import Sheet
from .strokes import LinkKind, StrokeGraph, connected_groups, link_lengths, without_dead_ends

LETTER_SIDE = 30
SHORTEST_STUB = 7
SHORTEST_BRANCH = 15
"""Anything shorter that leaves a wire is the barb of an arrowhead, or the slash of a bus."""
LONGEST_LOOP = 130
"""A shorter loop is the ring or the hollow arrowhead in which a wire ends."""
TERMINAL_SIDE = 36
MAX_TERMINALS = 120


@dataclass(frozen=True)
class Terminals:
    sheet: Sheet
    """With one more box for each terminal, after those of the components."""
    graph: StrokeGraph
    points: np.ndarray
    headings: np.ndarray
    """The way in which each wire runs as it ends."""
    lengths: np.ndarray
    """From each terminal to the box, or the other wire, that it branches from."""


class _DeadEnd(NamedTuple):
    node: int
    behind: int
    length: float


def find_terminals(sheet: Sheet, strokes: StrokeGraph) -> Terminals | None:
    graph = _without_letters(strokes)
    if not (graph.owner >= 0).any():
        return None
    # A leap over a gap can hide a true end, and a wire can go on after one, so both are tried.
    unbroken = graph.with_links((graph.kind == LinkKind.INK) | (graph.kind == LinkKind.BOX_GAP))
    found = _dead_ends(graph, _dead_ends(unbroken, []))
    found = sorted(found, key=lambda end: -end.length)[:MAX_TERMINALS]
    if not found:
        return None
    ends = np.array([end.node for end in found])
    points = graph.points[ends]
    headings = unit(points - graph.points[[end.behind for end in found]])
    centres = points + headings / np.abs(headings).max(1, keepdims=True).clip(0.1) * (TERMINAL_SIDE / 2 - 1)
    boxes = np.hstack([centres - TERMINAL_SIDE / 2, centres + TERMINAL_SIDE / 2])
    owner = graph.owner.copy()
    owner[ends] = len(sheet.boxes) + np.arange(len(ends))
    return Terminals(
        replace(sheet, boxes=np.vstack([sheet.boxes, boxes])),
        without_dead_ends(replace(graph, owner=owner)),
        points,
        headings,
        np.array([end.length for end in found]),
    )


def _without_letters(graph: StrokeGraph) -> StrokeGraph:
    """A wire would otherwise run on into its name. Straight pieces stay, as they may be dashes."""
    inked = graph.links[graph.kind == LinkKind.INK]
    piece = connected_groups(inked, len(graph.points))
    low = np.full((piece.max(initial=0) + 1, 2), np.inf)
    high = -low
    np.minimum.at(low, piece, graph.points)
    np.maximum.at(high, piece, graph.points)
    is_small = (high - low).max(1) < LETTER_SIDE
    is_bent = np.bincount(piece[inked[:, 0]], minlength=len(low)) > 1
    is_free = np.bincount(piece, graph.owner >= 0, len(low)) == 0
    return graph.with_links(~(is_small & is_bent & is_free)[piece[graph.links]].any(1))


def _between_boxes(graph: StrokeGraph, depth: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Marks the nodes on wires that lead back to a box, or that close a long loop."""
    on_wire = graph.owner >= 0
    first, second = graph.links.T
    closing = (parent[first] != second) & (parent[second] != first) & np.isfinite(depth[first])
    for link in graph.links[closing]:
        one, other = (_way_home(node, parent) for node in link)
        shared = set(one) & set(other)
        loop = depth[link].sum() - 2 * max((depth[node] for node in shared), default=0)
        if graph.owner[one[-1]] != graph.owner[other[-1]] or loop > LONGEST_LOOP:
            on_wire[list(set(one + other) - shared)] = True
    return on_wire


def _dead_ends(graph: StrokeGraph, earlier: list[_DeadEnd]) -> list[_DeadEnd]:
    """Those found earlier, and the tips of this graph's branches."""
    lengths = coo_array((link_lengths(graph) + 0.01, tuple(graph.links.T)), shape=(len(graph.points),) * 2)
    ports = np.flatnonzero(graph.owner >= 0)
    depth, parent, _ = dijkstra(
        lengths, directed=False, indices=ports, min_only=True, return_predecessors=True
    )
    known = _between_boxes(graph, depth, parent)
    is_tip = np.isfinite(depth) & ~known
    is_tip[parent[parent >= 0]] = False
    found = list(earlier)
    for tip in sorted(np.flatnonzero(is_tip).tolist(), key=lambda node: -depth[node]):
        way = _way_home(tip, parent)
        branch = way[: int(known[way].argmax()) + 1]
        length = depth[tip] - depth[branch[-1]]
        if length <= (SHORTEST_STUB if graph.owner[branch[-1]] >= 0 else SHORTEST_BRANCH):
            continue
        known[branch] = True
        tips = graph.points[[end.node for end in found]]
        if np.linalg.norm(tips - graph.points[tip], axis=1).min(initial=np.inf) > SHORTEST_BRANCH:
            behind = next((node for node in branch if depth[tip] - depth[node] > SHORTEST_BRANCH), branch[-1])
            found.append(_DeadEnd(tip, behind, length))
    return found


def _way_home(node: int, parent: np.ndarray) -> list[int]:
    way = [int(node)]
    while parent[way[-1]] >= 0:
        way.append(int(parent[way[-1]]))
    return way
