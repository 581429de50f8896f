"""One line of ink to text, with the recognition model that rapidocr ships. Nothing is downloaded."""

import unicodedata
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..runtime.errors import UserError
from ..runtime.onnx import open_session

_HEIGHT = 48
_TEXT_HEIGHT = 32
_ENLARGED_HEIGHT = 42
_MARGIN = 10
_MAX_WIDTH = 1600
_STRIDE = 8
_COMMONER_IN_DIAGRAMS = frozenset("↑↓÷∫Σ")
_SIGNS = "±×°·µ²³¹⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ₀₁₂₃₄₅₆₇₈₉→←∑√∞∂∆−′≤≥"


class Reading(NamedTuple):
    text: str
    confidence: float
    positions: tuple[float, ...] = ()
    """Where each character lies along the line, in the line's pixels."""


class Recognizer:
    """It runs on one thread, as lines are too small to split; several threads may call it at once."""

    def __init__(self) -> None:
        self._session = open_session(bundled_model("rec"), threads=1)
        listed = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._characters = ["", *listed, " "]
        self._priors = np.array([_prior(character) for character in self._characters], np.float32)

    def read(self, ink: np.ndarray, enlarged: bool = False) -> Reading:
        """`ink` is a tight crop, from 0 for paper to 255 for ink."""
        height, width = ink.shape
        # A flat mark, such as a minus sign, is not blown up to the height of a letter.
        factor = (_ENLARGED_HEIGHT if enlarged else _TEXT_HEIGHT) / (
            max(height, width) if height < 4 else height
        )
        size = min(max(round(width * factor), 1), _MAX_WIDTH), max(round(height * factor), 1)
        line = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
        page = np.ones((_HEIGHT, max(size[0] + 2 * _MARGIN, _HEIGHT)), np.float32)
        top, left = (_HEIGHT - size[1]) // 2, (page.shape[1] - size[0]) // 2
        page[top : top + size[1], left : left + size[0]] -= line * (2 / max(int(line.max()), 1))
        scores = np.asarray(self._session.run(None, {"x": np.repeat(page[None, None], 3, 1)})[0])[0]
        best = (scores * self._priors).argmax(1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        if not len(steps):
            return Reading("", 0.0)
        return Reading(
            "".join(self._characters[best[step]] for step in steps),
            float(scores[steps].max(1).mean()),
            tuple(((steps + 0.5) * _STRIDE - left) * width / size[0]),
        )


def bundled_model(kind: str) -> Path:
    models = sorted(Path(str(files("rapidocr") / "models")).glob(f"*_{kind}_*.onnx"))
    if not models:
        raise UserError(f"the installed rapidocr holds no {kind} model; reinstall it")
    return models[-1]


@cache
def recognizer() -> Recognizer:
    return Recognizer()


def _prior(character: str) -> float:
    """The model knows thousands of dingbats and accents, which drawings and hats would be mistaken for."""
    if character in _COMMONER_IN_DIAGRAMS:
        return 8.0
    if character.isascii() or character in _SIGNS:
        return 1.0
    return float(unicodedata.name(character[0], "").startswith(("GREEK", "CJK UNIFIED")))
