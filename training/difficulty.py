"""What makes a component hard, whatever a model answers: the paper's visual ambiguity and density."""

from math import ceil, floor

import numpy as np
from PIL import Image

from ..data.diagram import Diagram
from ..data.geometry import areas, shared_areas
from .config.run import MineConfig

Reasons = dict[str, str]
"""A criterion's name, and what was seen."""

_THUMBNAIL = (24, 24)


def ambiguity(diagram: Diagram, image: Image.Image, scale: float, config: MineConfig) -> list[Reasons]:
    """For each component, what makes it hard to see once the image is resized by `scale`."""
    boxes = np.array(diagram.boxes, dtype=float).reshape(-1, 4)
    sides = boxes[:, 2:] - boxes[:, :2]
    hidden = shared_areas(boxes, boxes) / areas(boxes)[:, None]  # [component, the one that covers it]
    likeness = _likeness(diagram, image)
    np.fill_diagonal(hidden, 0)
    np.fill_diagonal(likeness, 0)
    found = []
    for side, covered, alike in zip(sides.min(-1) * scale, hidden, likeness, strict=True):
        reasons = {}
        if side < config.small_side:
            reasons["low_resolution"] = f"{side:.0f} pixels across"
        if covered.max() > config.hidden_share:
            reasons["partly_hidden"] = f"{covered.max():.0%} lies under component {covered.argmax() + 1}"
        if alike.max() > config.alike:
            reasons["reused_icon"] = f"looks like component {alike.argmax() + 1}"
        found.append(reasons)
    return found


def _likeness(diagram: Diagram, image: Image.Image) -> np.ndarray:
    """The correlation of every two components' thumbnails."""
    grey = image.convert("L")
    whole = [(floor(box.x1), floor(box.y1), ceil(box.x2), ceil(box.y2)) for box in diagram.boxes]
    crops = [np.asarray(grey.crop(box).resize(_THUMBNAIL), dtype=float) for box in whole]
    rows = np.array(crops).reshape(-1, np.prod(_THUMBNAIL))
    rows -= rows.mean(-1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9
    return rows @ rows.T


def density(diagram: Diagram, config: MineConfig) -> list[Reasons]:
    """For each component, its crowded wiring. Labels have no routes, so wires count as straight lines."""
    count = len(diagram.components)
    ends = np.array(sorted({(edge.source, edge.target) for edge in diagram.edges}), dtype=int).reshape(-1, 2)
    centres = np.array([box.center for box in diagram.boxes], dtype=float).reshape(-1, 2)
    crossed = _crossings(centres[ends[:, 0]], centres[ends[:, 1]])
    measures = {
        "fan_out": (np.bincount(ends[:, 0], minlength=count), config.fan, "outputs"),
        "fan_in": (np.bincount(ends[:, 1], minlength=count), config.fan, "inputs"),
        "crossings": (np.bincount(ends[:, 0], crossed, count), config.crossings, "crossings on its outputs"),
    }
    return [
        {
            name: f"{values[i]:.0f} {unit}"
            for name, (values, least, unit) in measures.items()
            if values[i] >= least
        }
        for i in range(count)
    ]


def _crossings(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """How many of the other segments each one cuts. Meeting at an end does not count."""
    direction = (stops - starts)[:, None]

    def side(points: np.ndarray) -> np.ndarray:
        offset = points[None] - starts[:, None]
        return np.sign(direction[..., 0] * offset[..., 1] - direction[..., 1] * offset[..., 0])

    straddles = side(starts) * side(stops) < 0
    return (straddles & straddles.T).sum(-1)
