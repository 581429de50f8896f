"""A drawing's graph in the pixels of a picture: our sketch of it, or the picture that its program made."""

import copy
import math
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from ...data.contrast import on_light_paper, rescale
from ...data.diagram import Box, Diagram, Point
from ...runtime.errors import UserError
from ..figure import Figure
from .drawing import ShapeDrawing
from .graph import read_graph
from .sketch import sketch

_MARGIN = 30
_LONGEST_SKETCH = 4000
_FARTHEST = 1e7
_FITTING_SIDE = 800


def sketched(drawing: ShapeDrawing) -> Figure:
    """The file's coordinates are kept, unless the drawing is huge or lies off the page."""
    bounds = _checked_bounds(drawing)
    as_drawn = copy.deepcopy(drawing)
    diagram, notes = read_graph(drawing)
    x1, y1, x2, y2 = bounds.grown(_MARGIN)
    if 0 <= bounds.x1 < 1000 and 0 <= bounds.y1 < 1000:
        x1 = y1 = 0
    view = Box(x1, y1, max(x2, x1 + (y2 - y1) / 50), max(y2, y1 + (x2 - x1) / 50))
    scale = min(_LONGEST_SKETCH / max(view.width, view.height), 1)
    size = math.ceil(view.width * scale), math.ceil(view.height * scale)
    image = sketch(as_drawn, [group.box for group in diagram.groups], view, size)
    return Figure(image, _placed(diagram, scale, (-x1 * scale, -y1 * scale), size), notes=notes)


def fitted(drawing: ShapeDrawing, figure: Figure) -> Figure:
    """The figure with the graph of the drawing that it shows. A drawing without blocks adds nothing."""
    bounds = _checked_bounds(drawing)
    diagram, notes = read_graph(drawing)
    if not diagram.components:
        return figure
    boxes = [shape.box for shape in drawing.shapes if shape.form != "text"] or diagram.boxes
    scale, offset = _fit(np.array(boxes), bounds, figure.image)
    return replace(figure, diagram=_placed(diagram, scale, offset, figure.image.size), notes=notes)


def _checked_bounds(drawing: ShapeDrawing) -> Box:
    bounds = drawing.bounds
    if not max(map(abs, bounds)) < _FARTHEST:
        raise UserError(f"a shape lies over {_FARTHEST:,.0f} pixels from the page's corner")
    return bounds


def _fit(boxes: np.ndarray, bounds: Box, image: Image.Image) -> tuple[float, Point]:
    """The zoom and border of an export are not stored, so find those that lay the boxes on its lines."""
    reduction = min(_FITTING_SIDE / max(image.size), 1)
    grey = rescale(on_light_paper(image), reduction)
    steps = [np.abs(cv2.Sobel(grey, cv2.CV_32F, 1 - axis, axis)).clip(max=100) for axis in (0, 1)]
    # How much of each column, and of each row, is the edge of something.
    profiles = [cv2.blur(step.sum(axis)[None], (3, 1))[0] for axis, step in enumerate(steps)]
    spans = np.array([max(bounds.width, 1), max(bounds.height, 1)])
    largest = min(grey.shape[::-1] / spans)
    fits = []
    for share in np.arange(1.02, 0.5, -1 / _FITTING_SIDE):
        scale = largest * share
        scores = []
        offsets = []
        for axis, profile in enumerate(profiles):
            sides = (boxes[:, [axis, axis + 2]].ravel() - bounds[axis]) * scale  # [2 × boxes]
            lengths = np.repeat(boxes[:, 3 - axis] - boxes[:, 1 - axis], 2)
            template = np.bincount(sides.round().astype(int), lengths + 1)
            matches = np.correlate(np.pad(profile - profile.mean(), 20), template)
            scores.append(matches.max() / np.linalg.norm(template))
            offsets.append(matches.argmax() - 20 + 0.5 - bounds[axis] * scale)
        fits.append((sum(scores) * share, scale, offsets))
    _, scale, (dx, dy) = max(fits)
    return float(scale / reduction), (float(dx / reduction), float(dy / reduction))


def _placed(diagram: Diagram, scale: float, offset: Point, size: tuple[int, int]) -> Diagram:
    dx, dy = offset

    def box(old: Box) -> Box:
        return old.scaled(scale, scale).moved(dx, dy).clipped(*size)

    def route(old: tuple[Point, ...]) -> tuple[Point, ...]:
        return tuple((x * scale + dx, y * scale + dy) for x, y in old)

    return Diagram(
        tuple(replace(component, box=box(component.box)) for component in diagram.components),
        tuple(replace(edge, route=route(edge.route)) for edge in diagram.edges),
        size=size,
        ports=tuple(replace(port, route=route(port.route)) for port in diagram.ports),
        groups=tuple(replace(group, box=box(group.box)) for group in diagram.groups),
    )
