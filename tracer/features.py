"""What the wire network sees of a stroke graph.

Link `i` is two arms, `2i` and `2i + 1`, each of which leaves one of its nodes along it. A wire is a
sequence of moves: it starts along an arm from a port, turns from arm to arm, and ends at a port.
"""

from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array

from .gaps import unit
from .sheet import Sheet
from .strokes import LinkKind, StrokeGraph, connected_groups

PATCH_SIDE = 24
PATCH_STEPS = (1.5, 5.0)
ARM_FEATURES = 24
MOVE_FEATURES = 9
MAX_REMAP_ROWS = 30_000


class MoveKind(IntEnum):
    TURN = 0
    START = 1
    END = 2


class WireInputs(NamedTuple):
    patches: np.ndarray
    """A close and a wide view from each arm's node, turned so that the arm points right."""
    arms: np.ndarray
    groups: np.ndarray
    """For each arm: its twin, its net, and its box plus one (0 for none)."""
    moves: np.ndarray
    """The arms by which a move reaches and leaves its node, both pointing away from it."""
    move_features: np.ndarray


def wire_inputs(sheet: Sheet, graph: StrokeGraph) -> WireInputs:
    node, far_node = graph.links.ravel(), graph.links[:, ::-1].ravel()
    offset = graph.points[far_node] - graph.points[node]
    heading = unit(offset)
    net = connected_groups(graph.links, len(graph.points))[node]
    groups = np.column_stack([np.arange(len(node)) ^ 1, net, graph.owner[node] + 1])
    return WireInputs(
        _patches(sheet, graph.points[node], heading),
        _arm_features(sheet, graph, offset),
        groups.astype(np.int64),
        *_moves(graph, heading),
    )


def _patches(sheet: Sheet, centres: np.ndarray, heading: np.ndarray) -> np.ndarray:
    layers = cv2.merge([255 - sheet.grey, (sheet.owners() >= 0).view(np.uint8) * np.uint8(255)])
    across, along = (np.indices((PATCH_SIDE, PATCH_SIDE), np.float32).reshape(2, 1, -1)) - (
        PATCH_SIDE - 1
    ) / 2
    cos, sin = heading.astype(np.float32).T[:, :, None]
    x, y = centres.astype(np.float32).T[:, :, None]
    dx, dy = along * cos - across * sin, along * sin + across * cos
    views = []
    for step in PATCH_STEPS:
        smooth = cv2.blur(layers, (int(step), int(step)))
        columns, rows = x + step * dx, y + step * dy
        chunks = (slice(i, i + MAX_REMAP_ROWS) for i in range(0, len(x), MAX_REMAP_ROWS))
        views.append(np.vstack([cv2.remap(smooth, columns[c], rows[c], cv2.INTER_LINEAR) for c in chunks]))
    return cv2.merge(views).reshape(len(x), PATCH_SIDE, PATCH_SIDE, -1)


def _arm_features(sheet: Sheet, graph: StrokeGraph, offset: np.ndarray) -> np.ndarray:
    node, kind = graph.links.ravel(), np.repeat(graph.kind, 2)
    heading, length = unit(offset), np.linalg.norm(offset, axis=1)
    thickness = np.repeat(graph.thickness, 2)
    usual_thickness = (thickness @ length + 1) / (length[kind == LinkKind.INK].sum() + 1)
    is_port = graph.owner[node] >= 0
    box = sheet.boxes[graph.owner[node]]
    size = (box[:, 2:] - box[:, :2]).clip(1)
    place = (graph.points[node] - (box[:, :2] + box[:, 2:]) / 2) / size * 2
    in_box = [place, np.abs(place).min(1), (place * heading).sum(1), np.log(size / 80)]
    columns = [
        heading,
        np.abs(heading).max(1) ** 8,
        np.log1p(length) / 2 - 1.5,
        np.minimum(length / 30, 1),
        np.eye(len(LinkKind))[kind],
        np.log1p(np.column_stack([thickness, graph.radius[node]]) / usual_thickness),
        np.full(len(node), np.log(usual_thickness)),
        np.log1p(graph.stubs[node]) / 3,
        np.log(np.bincount(node)[node]),
        graph.points[node] / sheet.grey.shape[::-1] - 0.5,
        is_port,
        np.where(is_port, np.log(np.bincount(graph.owner[node] + 1)[graph.owner[node] + 1]) / 2, 0),
        np.column_stack(in_box) * is_port[:, None],
    ]
    return np.column_stack(columns).astype(np.float32)


def _moves(graph: StrokeGraph, heading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    node = graph.links.ravel()
    at_node = coo_array((np.ones(len(node)), (np.arange(len(node)), node))).tocsr()
    pairs = np.column_stack((at_node @ at_node.T).nonzero())
    turns = pairs[pairs[:, 0] != pairs[:, 1]]
    ports = np.repeat(np.flatnonzero(graph.owner[node] >= 0)[:, None], 2, axis=1)
    moves = np.vstack([turns, ports, ports]).astype(np.int64)
    kind = np.repeat(list(MoveKind), [len(turns), len(ports), len(ports)])
    before, after = -heading[moves[:, 0]], heading[moves[:, 1]]
    cos = (before * after).sum(1)
    sin = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    straight = cos.clip(0)
    angle = np.column_stack([straight**4, sin.clip(0) ** 2, (-sin).clip(0) ** 2, cos, straight**30, sin])
    return moves, np.hstack([angle * (kind == MoveKind.TURN)[:, None], np.eye(3)[kind]]).astype(np.float32)


def move_kinds(inputs: WireInputs) -> np.ndarray:
    return inputs.move_features[:, -len(MoveKind) :].argmax(1)
