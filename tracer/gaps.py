"""Where a wire may go on without ink: between dashes, behind a label, or just short of a box."""

import numpy as np
from scipy.spatial import KDTree

from .skeleton import Skeleton

HEADING_PIXELS = 10
SHORT_GAP, BOX_GAP, LONG_GAP = 16, 36, 90
ANY_HEADING_GAP, FORK_GAP = 10, 20
DOT_LENGTH = 3
NEIGHBOUR_GAP = 24


def loose_ends(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixel at which each stroke ends, its heading there, and the stroke's length."""
    is_end = (skeleton.degree == 1) & (skeleton.owner < 0)
    runs = [run for chain in skeleton.chains for run in (chain, chain[::-1]) if is_end[run[0]]]
    rows = [(run[0], run[min(HEADING_PIXELS, len(run) - 1)], len(run)) for run in runs]
    rows += [(dot, dot, 1) for dot in np.flatnonzero((skeleton.degree == 0) & (skeleton.owner < 0))]
    ends, behind, lengths = np.array(rows, dtype=int).reshape(-1, 3).T
    return ends, unit(skeleton.points[ends] - skeleton.points[behind]), lengths


def stroke_gaps(
    skeleton: Skeleton, ends: np.ndarray, headings: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Pairs of pixels: each loose end with the stroke just ahead, and with the end that faces it."""
    points = skeleton.points
    if len(ends) < 2:
        return np.empty((0, 2), int)
    reach = np.arange(3, SHORT_GAP + 6, 3)
    ahead = points[ends, None] + headings[:, None] * reach[:, None]
    distance, hit = KDTree(points).query(ahead, distance_upper_bound=2.6)
    first = np.isfinite(distance).argmax(1)
    hit = np.asarray(hit)[np.arange(len(ends)), first]
    found = hit < len(points)
    found[found] = skeleton.owner[hit[found]] < 0
    touching = np.column_stack([ends, hit])[found]

    a, b = KDTree(points[ends]).query_pairs(LONG_GAP, output_type="ndarray").T
    offset = points[ends[b]] - points[ends[a]]
    gap = np.linalg.norm(offset, axis=1)
    alignment = np.minimum((unit(offset) * headings[a]).sum(1), -(unit(offset) * headings[b]).sum(1))
    facing = (alignment > 0.97) & (gap < SHORT_GAP + 2 * np.minimum(lengths[a], lengths[b]))
    near = (gap < SHORT_GAP) & (alignment > 0.3)
    candidates = np.flatnonzero(facing | near)
    candidates = candidates[np.argsort(gap[candidates] * (3 - 2 * alignment[candidates]))]
    pairs = np.column_stack([ends[a], ends[b]])[candidates]
    best_of_each_end = np.unique(np.unique(pairs, return_index=True)[1] // 2)
    return np.vstack([touching, pairs[best_of_each_end], _dot_gaps(points, ends, lengths)])


def _dot_gaps(points: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A dot of a dotted line has no heading, so it is joined to the nearest ends."""
    dots = ends[lengths <= DOT_LENGTH]
    distance, nearest = KDTree(points[ends]).query(points[dots], k=4, distance_upper_bound=SHORT_GAP)
    rows, columns = np.nonzero(np.isfinite(distance) & (distance > DOT_LENGTH))
    return np.column_stack([dots[rows], ends[np.asarray(nearest)[rows, columns]]])


def box_gaps(
    skeleton: Skeleton, ends: np.ndarray, headings: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixels that stop short of a box, with that box and its nearest point."""
    # The centre line of a blunt arrowhead ends in a fork, so forks count as ends without a heading.
    forks = np.flatnonzero((skeleton.degree > 2) & (skeleton.owner < 0))
    pixels, headings = np.concatenate([ends, forks]), np.vstack([headings, np.zeros((len(forks), 2))])
    points = skeleton.points[pixels, None]
    nearest = points.clip(boxes[:, :2], boxes[:, 2:])
    gap = np.linalg.norm(nearest - points, axis=2)
    aimed = (unit(nearest - points) * headings[:, None]).sum(2) > 0.7
    reach = np.repeat([ANY_HEADING_GAP, FORK_GAP], [len(ends), len(forks)])[:, None]
    row, box = np.nonzero(gap < np.where(aimed, BOX_GAP, reach))
    ports = skeleton.points[(skeleton.owner >= 0) & (skeleton.degree > 0)]
    fresh = np.asarray(KDTree(ports).query(nearest[row, box])[0]) > ANY_HEADING_GAP
    row, box = row[fresh], box[fresh]
    return pixels[row], box, nearest[row, box]


def neighbour_gaps(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of boxes so close that they may hide the wire between them, with a point on each."""
    a, b = np.triu_indices(len(boxes), 1)
    low, high = np.maximum(boxes[a, :2], boxes[b, :2]), np.minimum(boxes[a, 2:], boxes[b, 2:])
    gap = low - high
    close = (gap.max(1) < NEIGHBOUR_GAP) & (gap.min(1) < 0)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    step = np.where(centres[b] > centres[a], 1, -1) * np.eye(2)[gap.argmax(1)] * gap.clip(2) / 2
    middle = (low + high) / 2
    return np.column_stack([a, b])[close], np.stack([middle - step, middle + step], axis=1)[close]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
