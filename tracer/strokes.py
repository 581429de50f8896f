"""A sheet's ink as a graph of straight links: every way that a wire might run between two boxes."""

from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .gaps import box_gaps, loose_ends, neighbour_gaps, stroke_gaps
from .sheet import Sheet
from .skeleton import Skeleton

CORNER_TOLERANCE = 3.0
BULGE = 1.6
MOST_LINKS, LINKS_PER_BOX = 1800, 20
# Most chains are text, which joins no two boxes and gives no link.
CHAINS_PER_LINK = 4
GRAIN_BLURS = (1.5, 3.0, 6.0)


class LinkKind(IntEnum):
    INK = 0
    STROKE_GAP = 1
    BOX_GAP = 2
    NEIGHBOUR_GAP = 3


@dataclass(frozen=True)
class StrokeGraph:
    points: np.ndarray
    owner: np.ndarray
    """For each node, the box that it is a port of, or -1."""
    radius: np.ndarray
    """Half the ink's thickness at each node."""
    stubs: np.ndarray
    """For each node, the length of the dead ends that were cut from it."""
    links: np.ndarray
    kind: np.ndarray
    thickness: np.ndarray

    def with_links(self, kept: np.ndarray) -> "StrokeGraph":
        return replace(self, links=self.links[kept], kind=self.kind[kept], thickness=self.thickness[kept])


def stroke_graph(sheet: Sheet) -> StrokeGraph:
    return stroke_graphs(sheet)[1]


def stroke_graphs(sheet: Sheet) -> tuple[StrokeGraph, StrokeGraph]:
    """All the strokes, and those that lie between two boxes.

    Halftone and noise thin to countless strokes, so such a sheet is blurred until they are few.
    """
    most_links = MOST_LINKS + LINKS_PER_BOX * len(sheet.boxes)
    skeleton = Skeleton.of(sheet)
    for sigma in GRAIN_BLURS:
        if len(skeleton.chains) <= CHAINS_PER_LINK * most_links:
            whole, joining = _graphs_of(skeleton, sheet.boxes)
            if len(joining.links) <= most_links:
                return whole, joining
        skeleton = Skeleton.of(replace(sheet, grey=cv2.GaussianBlur(sheet.grey, (0, 0), sigma)))
    return _graphs_of(skeleton, sheet.boxes)


def connected_groups(pairs: np.ndarray, count: int) -> np.ndarray:
    """A group number for each of `count` nodes."""
    matrix = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(matrix, directed=False)[1].astype(np.int64)


def _graphs_of(skeleton: Skeleton, boxes: np.ndarray) -> tuple[StrokeGraph, StrokeGraph]:
    whole = _with_forks_merged(_all_links(skeleton, boxes))
    return whole, without_dead_ends(whole)


def _all_links(skeleton: Skeleton, boxes: np.ndarray) -> StrokeGraph:
    ends, headings, lengths = loose_ends(skeleton)
    jumps = stroke_gaps(skeleton, ends, headings, lengths)
    short_pixels, short_boxes, landings = box_gaps(skeleton, ends, headings, boxes)
    neighbours, contacts = neighbour_gaps(boxes)

    is_jump_end = np.zeros(len(skeleton.points), bool)
    is_jump_end[jumps] = True
    pieces = [piece for chain in skeleton.chains for piece in _straight_pieces(chain, skeleton, is_jump_end)]
    first_landing, first_contact = len(skeleton.points), len(skeleton.points) + len(landings)
    links_by_kind = [
        np.array([(piece[0], piece[-1]) for piece in pieces], dtype=int).reshape(-1, 2),
        jumps,
        np.column_stack([short_pixels, first_landing + np.arange(len(landings))]),
        first_contact + np.arange(neighbours.size).reshape(-1, 2),
    ]
    links = np.vstack(links_by_kind)
    points = np.vstack([skeleton.points, landings, contacts.reshape(-1, 2)])
    thickness = [skeleton.radius[piece[len(piece) // 2]] for piece in pieces]
    return StrokeGraph(
        points=points,
        owner=np.concatenate([skeleton.owner, short_boxes, neighbours.ravel()]),
        radius=np.pad(skeleton.radius, (0, len(points) - first_landing)),
        stubs=np.zeros(len(points)),
        links=links,
        kind=np.repeat(list(LinkKind), [len(group) for group in links_by_kind]),
        thickness=np.pad(np.array(thickness), (0, len(links) - len(pieces))),
    )


def _straight_pieces(chain: np.ndarray, skeleton: Skeleton, is_cut: np.ndarray) -> list[np.ndarray]:
    """Cut a chain at its corners, and at a bulge, which may be an arrowhead in mid-wire."""
    cuts = {0, len(chain) - 1, *np.flatnonzero(is_cut[chain]).tolist()}
    if len(chain) > 8:
        points = skeleton.points[chain]
        corners = cv2.approxPolyDP(points, CORNER_TOLERANCE, closed=False).reshape(-1, 2)[1:-1]
        cuts.update(int((points == corner).all(1).argmax()) for corner in corners)
    if len(chain) > 30:
        radius = skeleton.radius[chain[10:-10]]
        if radius.max() > BULGE * radius.mean() + 0.5:
            cuts.add(10 + int(radius.argmax()))
    return [chain[start : stop + 1] for start, stop in pairwise(sorted(cuts))]


def link_lengths(graph: StrokeGraph) -> np.ndarray:
    return np.linalg.norm(graph.points[graph.links[:, 0]] - graph.points[graph.links[:, 1]], axis=1)


def _with_forks_merged(graph: StrokeGraph) -> StrokeGraph:
    """Thinning splits a crossing into two forks within one blot of ink; make them one node again."""
    in_one_blot = link_lengths(graph) <= (graph.radius[graph.links].sum(1) + 1).clip(max=9)
    merged = in_one_blot & (graph.kind == LinkKind.INK) & (graph.owner[graph.links] < 0).all(1)
    group = connected_groups(graph.links[merged], len(graph.points))
    members = np.bincount(group)
    points = np.column_stack([np.bincount(group, axis) / members for axis in graph.points.T])
    owner, radius = np.full(len(members), -1), np.zeros(len(members))
    owner[group] = graph.owner
    np.maximum.at(radius, group, graph.radius)
    links = np.sort(group[graph.links], axis=1)
    kept = np.unique(links[:, 0] * len(members) + links[:, 1], return_index=True)[1]
    kept = kept[links[kept, 0] != links[kept, 1]]
    stubs = np.zeros(len(members))
    return StrokeGraph(points, owner, radius, stubs, links[kept], graph.kind[kept], graph.thickness[kept])


def without_dead_ends(graph: StrokeGraph) -> StrokeGraph:
    """Drop what lies on no way between two boxes, which is most text."""
    count, is_port = len(graph.points), graph.owner >= 0
    net = connected_groups(graph.links, count)
    boxes_reached = np.bincount(np.unique([net[is_port], graph.owner[is_port]], axis=1)[0], minlength=count)
    kept = np.flatnonzero(boxes_reached[net[graph.links[:, 0]]] > 1)
    stubs, lengths = np.zeros(count), link_lengths(graph)
    while True:
        links = graph.links[kept]
        is_leaf = ((np.bincount(links.ravel(), minlength=count) == 1) & ~is_port)[links]
        rows, sides = np.nonzero(is_leaf)
        if not len(rows):
            break
        np.add.at(stubs, links[rows, 1 - sides], stubs[links[rows, sides]] + lengths[kept[rows]])
        kept = kept[~is_leaf.any(1)]
    nodes, renumbered = np.unique(links, return_inverse=True)
    per_node = graph.points[nodes], graph.owner[nodes], graph.radius[nodes], stubs[nodes]
    return StrokeGraph(*per_node, renumbered.reshape(-1, 2), graph.kind[kept], graph.thickness[kept])
