"""Minus signs: the small marks about a sum, each described as one of its inputs sees it.

An input is negative if any mark is both a minus sign and its own. A network judges that from these features.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box, Diagram, Edge, Port
from .crops import cut_out
from .labels import nearest_points
from .phrases import gaps

NODE_SIDE = 44
"""Lengths here are in pixels of a crop in which the sum has about this side."""
REACH = 52
LONGEST_MARK = 34
MARK_SIDE = 11
THRESHOLDS = (45, 110, 185)
MAX_MARKS = 40
_FAR = 120.0


def inputs_of(diagram: Diagram, node: int) -> list[Edge | Port]:
    edges = [edge for edge in diagram.edges if edge.target == node]
    return edges + [port for port in diagram.ports if port.component == node and port.direction == "in"]


def sign_features(grey: np.ndarray, box: Box, wires: Sequence[Edge | Port], scale: float) -> np.ndarray:
    """(wires, marks, features), which start with whether it is a clear dash, and end with its pixels."""
    zoom = float(np.clip(NODE_SIDE / max(min(box.width, box.height), 1), 0.65 * scale, 1.5 * scale))
    pixels, corner = cut_out(grey, box.grown(REACH / zoom))
    pixels = rescale(pixels, zoom)
    ink = _ink(pixels)
    node = (np.array(box) - np.tile(corner, 2)) * zoom
    marks, shapes = _marks(ink, node)
    centres = (marks[:, :2] + marks[:, 2:]) / 2
    sizes = marks[:, 2:] - marks[:, :2]
    radii = ((node[2:] - node[:2]) / 2).clip(1)
    middle = node[:2] + radii
    routes = [(np.array(wire.route) - corner) * zoom for wire in wires]
    to_tip = np.array([np.linalg.norm(centres - route[-1], axis=1) for route in routes])  # (wires, marks)
    to_wire = np.array(
        [np.linalg.norm(centres - nearest_points(centres, r.tolist()), axis=1) for r in routes]
    )
    is_alone = shapes[:, : len(THRESHOLDS)].any(1) & (np.linalg.norm(centres - middle, axis=1) > 4)
    is_plus = is_alone & (np.abs(np.log(sizes[:, 0] / sizes[:, 1])) < 0.35) & (sizes[:, 0] > 4)
    is_dash = is_alone & (sizes[:, 0] > 1.6 * sizes[:, 1])
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) > 4
    # For each wire and mark: how near the wire's tip comes to another mark that looks like a sign.
    to_signs = [np.where(apart & kind, to_tip[:, None], _FAR).min(2) for kind in (is_plus, is_dash)]
    beside = gaps(marks[:, None], marks) + np.abs(centres[:, None, 1] - centres[:, 1])
    about_marks = [
        shapes,
        np.log(sizes),
        np.log(sizes[:, 0] / sizes[:, 1]),
        np.log1p(np.where(apart & is_alone, beside, _FAR).min(1)),
        np.linalg.norm((centres - middle) / radii, axis=1),
        np.abs((centres - middle) / radii).max(1),
        np.tanh((centres - middle) / radii),
        np.tile([*np.log(radii / 22), len(wires) == 1, len(wires) > 2], (len(marks), 1)),
    ]
    views = np.array([_view(ink, centre, size.max()) for centre, size in zip(centres, sizes, strict=True)])
    rows = []
    for own, (wire, route) in enumerate(zip(wires, routes, strict=True)):
        others = (np.arange(len(wires)) != own)[:, None]
        rival = np.where(others, to_tip, _FAR).argmin(0), np.arange(len(marks))
        outward = (route[-1] - middle) / radii
        outward /= max(np.linalg.norm(outward), 1e-6)
        offset = centres - route[-1]
        rival_tip = np.where(others, to_tip, _FAR).min(0)
        rival_wire = np.where(others, to_wire, _FAR).min(0)
        lengths = [
            to_tip[own],
            to_wire[own],
            rival_tip,
            rival_wire,
            rival_tip - to_tip[own],
            rival_wire - to_wire[own],
        ]
        lengths += [offset, offset @ outward, np.abs(offset @ [outward[1], -outward[0]])]
        lengths += [
            distance for near in to_signs for distance in (near[own], near[rival], near[own] - to_tip[own])
        ]
        facts = [*outward, *np.tanh((route[0] - middle) / 80), isinstance(wire, Port)]
        # Some schools draw no minus, and fill the quarter of the circle that the wire enters.
        for way in (0.55, -0.55):
            facts.append(_view(pixels, middle + way * radii * outward, radii.min() / 4).mean() < 0.35)
        columns = [
            is_dash & (to_tip[own] < REACH),
            np.arcsinh(np.column_stack(lengths) / 8),
            np.tile(facts, (len(marks), 1)),
            *about_marks,
            views,
        ]
        rows.append(np.column_stack(columns))
    may_be_minus = sizes[:, 0] > 1.15 * sizes[:, 1]
    return np.array(rows, np.float32)[:, may_be_minus]


def _ink(pixels: np.ndarray) -> np.ndarray:
    """Strokes against their surroundings, which on a dark sum are the light ones."""
    square = np.ones((11, 11), np.uint8)
    is_dark = np.median(cut_out(pixels, Box.around((pixels.shape[1] / 2, len(pixels) / 2), 28, 28))[0]) < 90
    ink = cv2.morphologyEx(pixels, cv2.MORPH_BLACKHAT, square)
    if is_dark:
        solid = cv2.medianBlur(pixels, 21) < 90
        ink = np.where(solid, cv2.morphologyEx(pixels, cv2.MORPH_TOPHAT, square), ink)
    return cv2.convertScaleAbs(ink, alpha=255 / max(int(ink.max()), 60))


def _marks(ink: np.ndarray, node: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of the marks nearest to the sum, and for each, how it was found and how solid it is."""
    masks: list[np.ndarray] = [(ink > threshold).view(np.uint8) for threshold in THRESHOLDS]
    # A minus that touches the outline or a wire comes free when upright strokes are taken away.
    masks.append(cv2.morphologyEx(masks[1], cv2.MORPH_TOPHAT, np.ones((7, 1), np.uint8)))
    boxes = [np.array([-9.0, -9, -7, -8])]  # No mark, so that a sum with none still has a row.
    shapes = [np.zeros(len(masks) + 2)]
    for way, mask in enumerate(masks):
        for x, y, width, height, area in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
            is_flat = width > 1.5 * height and width > 3
            if area < 3 or max(width, height) > LONGEST_MARK or (way == len(THRESHOLDS) and not is_flat):
                continue
            box = np.array([x, y, x + width, y + height], float)
            differences = np.abs(np.array(boxes) - box).max(1)
            if differences.min() <= 2:
                shapes[differences.argmin()][way] = 1
            else:
                strength = ink[y : y + height, x : x + width].max() / 255
                boxes.append(box)
                shapes.append(np.array([*np.eye(len(masks))[way], area / (width * height), strength]))
    nearest = [0, *1 + np.argsort(gaps(np.array(boxes)[1:], node))[:MAX_MARKS]]
    return np.array(boxes)[nearest], np.array(shapes)[nearest]


def _view(ink: np.ndarray, centre: np.ndarray, size: float) -> np.ndarray:
    side = round(1.8 * max(size, 5))
    patch = cv2.getRectSubPix(ink, (side, side), (centre - 0.5).tolist())
    return cv2.resize(patch, (MARK_SIDE, MARK_SIDE), interpolation=cv2.INTER_AREA).ravel() / 255
