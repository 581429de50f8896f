"""Find a diagram's components with the exported detector."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from ..data.diagram import Box, Component
from ..data.geometry import iou_matrix
from ..data.paper import on_light_paper, rescale
from ..runtime.onnx import open_session

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "detector.onnx"
STRIDE = 32
PADDING_GREY = 114
MIN_CONFIDENCE = 0.4
SAME_COMPONENT_IOU = 0.3


class Detector:
    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        self.session = open_session(weights or SHIPPED_WEIGHTS, threads)
        self.image_size = max(json.loads(self.session.get_modelmeta().custom_metadata_map["imgsz"]))

    def detect(self, image: Image.Image) -> list[Component]:
        """Unnamed components, most confident first."""
        grey = on_light_paper(image)
        boxes, scores = self._predict(grey, self.image_size / max(grey.shape))
        return [
            Component("", Box(*boxes[i].round().tolist()), float(scores[i])) for i in _suppress(boxes, scores)
        ]

    def _predict(self, grey: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
        small = rescale(grey, factor)
        padded = np.pad(small, [(0, -side % STRIDE) for side in small.shape], constant_values=PADDING_GREY)
        batch = np.repeat(padded[None, None], 3, axis=1).astype(np.float32) / 255
        rows = np.asarray(self.session.run(None, {"images": batch})[0])[0].T
        rows = rows[rows[:, 4] >= MIN_CONFIDENCE]
        corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        size = np.tile(grey.shape[::-1], 2)
        return (corners * size / np.tile(small.shape[::-1], 2)).clip(0, size), rows[:, 4]


def _suppress(boxes: np.ndarray, scores: np.ndarray) -> list[int]:
    kept: list[int] = []
    for i in np.argsort(-scores):
        if not (iou_matrix(boxes[[i]], boxes[kept]) > SAME_COMPONENT_IOU).any():
            kept.append(int(i))
    return kept
