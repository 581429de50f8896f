"""Training views of labelled diagrams: mirrored, rescaled and degraded anew each time."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from torch.utils.data import Dataset

from ..data.contrast import on_light_paper, rescale
from ..data.images import load_image
from ..data.splits import Example
from .features import WireInputs, wire_inputs
from .sheet import Sheet
from .strokes import stroke_graph


class TrainingView(NamedTuple):
    inputs: WireInputs | None
    """None when no ink joins two boxes."""
    boxes: np.ndarray
    connected: np.ndarray


class Views(Dataset):
    """Indexed by a diagram's number and a seed; without a seed the diagram is left as it is."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = [
            example for example in examples if example.diagram.edges and example.diagram.is_wired
        ]

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: tuple[int, int | None]) -> TrainingView:
        number, seed = index
        example = self.examples[number]
        grey, boxes = on_light_paper(load_image(example.image)), np.array(example.diagram.boxes, float)
        sheet = Sheet.of(grey, boxes) if seed is None else _varied(grey, boxes, np.random.default_rng(seed))
        connected = np.zeros((len(boxes), len(boxes)), bool)
        for edge in example.diagram.edges:
            connected[edge.source, edge.target] = True
        graph = stroke_graph(sheet)
        return TrainingView(wire_inputs(sheet, graph) if len(graph.links) else None, sheet.boxes, connected)


def _varied(grey: np.ndarray, boxes: np.ndarray, random: np.random.Generator) -> Sheet:
    # Signals mostly run left to right, which is worth learning, so that axis is seldom turned.
    height, width = grey.shape
    if random.random() < 0.4:
        grey, boxes = cv2.flip(grey, 0), boxes[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, height, 0, height]
    if random.random() < 0.1:
        grey, boxes = cv2.flip(grey, 1), boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
    if random.random() < 0.1:
        grey, boxes = cv2.transpose(grey), boxes[:, [1, 0, 3, 2]]
    if random.random() < 0.25:
        factor = random.uniform(0.55, 0.9)
        grey, boxes = rescale(grey, factor), boxes * factor
    if random.random() < 0.2:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])[1]
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    darkness = np.linspace(1, 0, 256) ** np.exp(random.normal(0, 0.2)) * random.uniform(0.8, 1.2)
    grey = cv2.LUT(grey, (255 - 255 * darkness.clip(0, 1)).astype(np.uint8))
    # A detector's boxes are a little off.
    side = np.median(boxes[:, 2:] - boxes[:, :2])
    boxes = boxes + random.normal(0, random.uniform(0, 0.025) * side, boxes.shape)
    return Sheet.of(grey, boxes, zoom=np.exp(random.uniform(-0.25, 0.2)))
