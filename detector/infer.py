"""Find a diagram's components with the exported detector."""

import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..data.contrast import on_light_paper, rescale
from ..data.diagram import Box, Component
from ..data.geometry import Boxes, areas, iou_matrix, shared_areas
from ..runtime.onnx import open_session
from .fractions import wide_fractions, without_bars

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "detector.onnx"
STRIDE = 32
PADDING_GREY = 114
MIN_CONFIDENCE = 0.45
MIN_VOTE = 0.1
SAME_COMPONENT_IOU = 0.3
SAME_BOX_IOU = 0.6
# A crowded diagram is enlarged until its typical component has about the side seen in training.
SMALL_SIDE, USUAL_SIDE = 22, 36
MAX_ENLARGEMENT, MAX_INPUT_PIXELS = 1.5, 2_000_000
MIRRORED_ZOOMS = (1.25, 0.85)
"""The passes that vote with the first. Few false boxes survive all three."""


class Detector:
    def __init__(self, weights: Path | None = None, threads: int | None = None) -> None:
        self.session = open_session(weights or SHIPPED_WEIGHTS, threads)
        self.image_size = max(json.loads(self.session.get_modelmeta().custom_metadata_map["imgsz"]))

    def detect(self, image: Image.Image) -> list[Component]:
        """Unnamed components, most confident first."""
        grey = on_light_paper(image)
        factor, first = self._first_look(grey)
        looks = [first, *(self._look(grey, factor * zoom, mirrored=True) for zoom in MIRRORED_ZOOMS)]
        rows = _sure(_vote(looks))
        rows = self._with_fractions_whole(grey, factor, rows)
        return [Component("", Box(*row[:4].round().tolist()), float(row[4])) for row in rows]

    def _with_fractions_whole(self, grey: np.ndarray, factor: float, rows: np.ndarray) -> np.ndarray:
        """Where no box holds the whole of a fraction, looks again with its bar rubbed out."""
        broken = [f for f in wide_fractions(grey) if not _holding(rows[:, :4], [f.box]).any()]
        if not broken:
            return rows
        again = _sure(self._look(without_bars(grey, broken), factor))
        whole = again[_holding(again[:, :4], [fraction.box for fraction in broken]).any(1)]
        rows = np.vstack([whole, rows[~_holding(whole[:, :4], rows[:, :4]).any(0)]])
        return rows[np.argsort(-rows[:, 4], kind="stable")]

    def _first_look(self, grey: np.ndarray) -> tuple[float, np.ndarray]:
        factor = self.image_size / max(grey.shape)
        largest = min(MAX_ENLARGEMENT, _most_affordable(grey))
        while True:
            found = self._look(grey, factor)
            sure = found[found[:, 4] >= MIN_CONFIDENCE]
            sides = np.sqrt(areas(sure[:, :4])) * factor
            side = np.median(sides) if len(sides) > 1 else SMALL_SIDE / 2
            if side >= SMALL_SIDE or factor >= largest:
                return factor, found
            factor = min(factor * USUAL_SIDE / side, largest)

    def _look(self, grey: np.ndarray, factor: float, mirrored: bool = False) -> np.ndarray:
        """Rows of x1, y1, x2, y2 and confidence."""
        small = rescale(grey, min(factor, _most_affordable(grey)))[:, :: -1 if mirrored else 1]
        padded = np.pad(small, [(0, -side % STRIDE) for side in small.shape], constant_values=PADDING_GREY)
        batch = np.repeat(padded[None, None], 3, axis=1).astype(np.float32) / 255
        rows = np.asarray(self.session.run(None, {"images": batch})[0])[0].T
        rows = rows[rows[:, 4] >= MIN_VOTE]
        if mirrored:
            rows[:, 0] = small.shape[1] - rows[:, 0]
        corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        size = np.tile(grey.shape[::-1], 2)
        corners = (corners * size / np.tile(small.shape[::-1], 2)).clip(0, size)
        return _suppress(np.column_stack([corners, rows[:, 4]]), SAME_BOX_IOU)


def _sure(rows: np.ndarray) -> np.ndarray:
    rows = _suppress(rows, SAME_COMPONENT_IOU)
    return rows[(rows[:, 4] >= MIN_CONFIDENCE) & ((rows[:, 2:4] - rows[:, :2]).min(1) > 1)]


def _holding(outer: Boxes, inner: Boxes) -> np.ndarray:
    """Whether each outer box holds nearly all of each inner one."""
    return shared_areas(outer, inner) > 0.85 * areas(inner)


def _most_affordable(grey: np.ndarray) -> float:
    """The network's memory grows with its input."""
    return np.sqrt(MAX_INPUT_PIXELS / grey.size)


def _vote(looks: list[np.ndarray]) -> np.ndarray:
    """Each box averaged with its likes, with its mean confidence over all the looks."""
    rows = np.vstack(looks)
    votes = [(iou_matrix(rows[:, :4], look[:, :4]) > SAME_BOX_IOU) * look[:, 4] for look in looks]
    weights = np.hstack(votes)
    corners = weights @ rows[:, :4] / weights.sum(1, keepdims=True).clip(MIN_VOTE)
    return np.column_stack([corners, np.mean([vote.max(1, initial=0) for vote in votes], axis=0)])


def _suppress(rows: np.ndarray, max_iou: float) -> np.ndarray:
    """Most confident first, without those that overlap a more confident one."""
    corner_and_size = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    return rows[np.array(cv2.dnn.NMSBoxes(corner_and_size.tolist(), rows[:, 4].tolist(), 0, max_iou), int)]
