"""Which free text is whose: a component's caption, a port's name or a signal's. These are the features."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import get_args

import numpy as np

from ..data.diagram import Box, ComponentKind, Diagram, Point
from .phrases import gaps

MAX_LINES = 4
REACH = 4.0
"""In heights of a line: how far a label may stand from its owner."""


class Role(IntEnum):
    CAPTION = 0
    PORT = 1
    SIGNAL = 2


MIN_CHANCE = {Role.CAPTION: 0.2, Role.PORT: 0.05, Role.SIGNAL: 0.3}


@dataclass(frozen=True)
class Phrase:
    box: Box
    text: str
    log_probability: float


@dataclass(frozen=True)
class Claim:
    """That some lines, from top to bottom, are the label of a component, port or edge."""

    lines: tuple[int, ...]
    role: Role
    owner: int


def stacks(phrases: Sequence[Phrase]) -> list[tuple[int, ...]]:
    """Each line alone, and with those that follow closely below or beside it."""
    boxes = np.array([phrase.box for phrase in phrases]).reshape(-1, 4)
    x1, y1, x2, y2 = boxes.T
    height = np.maximum.outer(y2 - y1, y2 - y1)
    drop = (y1 - y2[:, None]) / height
    step = (x1 - x2[:, None]) / height
    below = (drop > -0.35) & (drop < 1.1) & (np.minimum.outer(x2, x2) > np.maximum.outer(x1, x1))
    beside = (step > 0) & (step < 1.3) & (np.abs(np.subtract.outer(y1 + y2, y1 + y2)) < 0.6 * height)
    follows = (below & (y1 > y1[:, None])) | beside
    found = [(line,) for line in range(len(phrases))]
    for stack in found:
        if len(stack) < MAX_LINES:
            found += [
                (*stack, int(line)) for line in np.flatnonzero(follows[stack[-1]])[:2] if line not in stack
            ]
    return found


def joined(phrases: Sequence[Phrase], lines: Sequence[int]) -> Phrase:
    parts = [phrases[line] for line in lines]
    return Phrase(
        Box.enclosing(part.box for part in parts),
        " ".join(part.text for part in parts),
        sum(part.log_probability for part in parts),
    )


def nearest_points(points: np.ndarray, route: Sequence[Point]) -> np.ndarray:
    """For each point, the nearest one on the route."""
    corners = np.array([*route, route[-1]], float)
    starts = corners[:-1]
    runs = np.diff(corners, axis=0)
    along = ((points[:, None] - starts) * runs).sum(2) / np.square(runs).sum(1).clip(1e-6)
    feet = starts + along.clip(0, 1)[..., None] * runs  # (points, pieces, 2)
    return feet[np.arange(len(points)), np.square(feet - points[:, None]).sum(2).argmin(1)]


def claims(diagram: Diagram, phrases: Sequence[Phrase]) -> tuple[list[Claim], np.ndarray]:
    """Every label with every owner in reach, and a row of features for each."""
    groups = stacks(phrases)
    if not groups:
        return [], np.empty((0, 0), np.float32)
    labels = [joined(phrases, group) for group in groups]
    boxes = np.array([label.box for label in labels])
    unit = float(np.median([phrase.box.height for phrase in phrases]))
    owners, anchors, distance, about_owners = _owners(diagram, boxes, unit)
    roles = np.array([role for role, _ in owners])
    distance /= unit  # (groups, owners)
    by_role = np.column_stack([distance[:, roles == role].min(1, initial=9) for role in Role])
    pairs = [group for group in groups if len(group) == 2]
    about_groups = np.array(
        [_about_group(phrases, g, pairs, label, unit) for g, label in zip(groups, labels, strict=True)]
    )
    group, owner = np.nonzero(distance < np.where(roles == Role.SIGNAL, REACH / 2, REACH))
    box = boxes[group]
    anchor = anchors[group, owner]
    own = distance[group, owner]
    is_wordy = np.array(
        [label.log_probability > -2 and any(map(str.isalnum, label.text)) for label in labels]
    )
    offset = (box[:, :2] + box[:, 2:] - anchor[:, :2] - anchor[:, 2:]) / 2 / unit
    heading = about_owners[owner, -2:]
    across = offset[:, 0] * heading[:, 1] - offset[:, 1] * heading[:, 0]
    lengths = [
        own,
        offset,
        np.abs(offset),
        (offset * heading).sum(1),
        np.abs(across),
        (box[:, :2] - anchor[:, 2:]) / unit,
        (anchor[:, :2] - box[:, 2:]) / unit,
        (anchor[:, 2:] - anchor[:, :2]) / unit,
        gaps(box, anchor) / unit,
        by_role[group],
        own - by_role[group, roles[owner]],
        own - distance.min(0)[owner],
        own - distance[is_wordy].min(0, initial=9)[owner],
    ]
    columns = [np.arcsinh(2 * np.column_stack(lengths)), about_groups[group], about_owners[owner]]
    found = [Claim(groups[g], *owners[o]) for g, o in zip(group, owner, strict=True)]
    return found, np.hstack(columns).astype(np.float32)


def settle(diagram: Diagram, found: Sequence[Claim], chances: np.ndarray) -> list[tuple[Claim, float]]:
    """The likeliest claims, such that an owner has one label, and a line belongs to one thing."""
    settled: list[tuple[Claim, float]] = []
    for index in np.argsort(-chances).tolist():
        claim = found[index]
        if chances[index] >= MIN_CHANCE[claim.role] and all(_agree(diagram, claim, c) for c, _ in settled):
            settled.append((claim, float(chances[index])))
    return settled


def _agree(diagram: Diagram, first: Claim, second: Claim) -> bool:
    if (first.role, first.owner) == (second.role, second.owner):
        return False
    if set(first.lines).isdisjoint(second.lines):
        return True
    if first.lines != second.lines or first.role != second.role or first.role == Role.CAPTION:
        return False
    # One signal that forks is several edges or ports, and its name goes to each.
    wires = diagram.ports if first.role == Role.PORT else diagram.edges
    return wires[first.owner].route[0] == wires[second.owner].route[0]


def _owners(
    diagram: Diagram, boxes: np.ndarray, unit: float
) -> tuple[list[tuple[Role, int]], np.ndarray, np.ndarray, np.ndarray]:
    """The owners; for each label and owner the box to measure from and the distance; and owners' features."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    owners = []
    anchors = []
    distances = []
    features = []

    def add(
        role: Role, index: int, anchor: np.ndarray, near: np.ndarray, component: int, facts: list[float]
    ) -> None:
        about = diagram.components[component]
        kinds = [about.kind == kind for kind in get_args(ComponentKind)]
        owners.append((role, index))
        anchors.append(np.broadcast_to(anchor, boxes.shape))
        distances.append(gaps(boxes, near))
        features.append([*np.eye(len(Role))[role], *kinds, bool(about.text), bool(about.gain), *facts])

    for index, component in enumerate(diagram.components):
        box = np.array(component.box)
        add(Role.CAPTION, index, box, box, index, [0, 0, 0, 0, 0])
    for index, port in enumerate(diagram.ports):
        route = np.array(port.route[::-1] if port.direction == "in" else port.route)
        run = route[-1] - route[max(len(route) - 2, 0)]
        length = float(np.linalg.norm(run))
        facts = [port.confidence or 0, port.direction == "in", np.log1p(length / unit), *run / max(length, 1)]
        near = np.tile(nearest_points(centres, port.route), 2)
        add(Role.PORT, index, np.tile(route[-1], 2), near, port.component, facts)
    for index, edge in enumerate(diagram.edges):
        near = np.tile(nearest_points(centres, edge.route), 2)
        add(Role.SIGNAL, index, near, near, edge.source, [edge.confidence or 0, 0, 0, 0, 0])
    return owners, np.stack(anchors, 1), np.column_stack(distances), np.array(features, float)


def _about_group(
    phrases: Sequence[Phrase],
    group: tuple[int, ...],
    pairs: list[tuple[int, ...]],
    label: Phrase,
    unit: float,
) -> list[float]:
    lines = [phrases[line] for line in group]
    before = [first for first, second in pairs if second == group[0]]
    after = [second for first, second in pairs if first == group[-1]]
    inner = [_bond(upper, lower, unit) for upper, lower in pairwise(lines)]
    text = label.text
    patterns = (
        "[A-Za-z]{4}",
        "[a-z]{3}",
        "[A-Z]{3}",
        "_",
        r"[(\[].[)\]]",
        r"^[-+\d., ]+$",
        "^[A-Z]",
        "=",
        r"\d$",
    )
    patterns += ("(?i)in(put)?\\b|ref", "(?i)out", "^[-+]", "[-+]$", r"^\W*$", "Hz|dB|bit", "^Fig", r"^\w$")
    return [
        *(len(group) == count for count in range(1, MAX_LINES + 1)),
        math.log(label.box.width / unit + 0.1),
        math.log(max(line.box.height for line in lines) / unit),
        math.log(min(line.box.height for line in lines) / unit),
        math.log1p(len(text)),
        math.log1p(min(len(line.text) for line in lines)),
        math.log(0.05 - min(line.log_probability for line in lines)),
        *(bool(re.search(pattern, text)) for pattern in patterns),
        *max(inner, default=(0,) * 6),
        *min((_bond(phrases[line], lines[0], unit) for line in before), default=(2,) * 6),
        *min((_bond(lines[-1], phrases[line], unit) for line in after), default=(2,) * 6),
    ]


@lru_cache(maxsize=1024)
def _bond(first: Phrase, second: Phrase, unit: float) -> tuple[float, ...]:
    """What speaks against two lines being one label, their distance first."""
    offsets = np.subtract(second.box, first.box) / unit
    return (
        float(gaps(np.array(first.box), np.array(second.box))) / unit,
        min(abs(offsets[0]), abs(offsets[2]), abs(offsets[0] + offsets[2]) / 2, 2),
        abs(math.log(first.box.height / second.box.height)),
        sum(not re.search("[A-Za-z]{3}", phrase.text) for phrase in (first, second)),
        sum(phrase.log_probability < -2 or not re.search(r"\w", phrase.text) for phrase in (first, second)),
        second.box.x1 > first.box.x2,
    )
