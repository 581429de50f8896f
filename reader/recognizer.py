"""A second opinion on a line, from the recognition model that rapidocr ships. Nothing is downloaded."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from ..runtime.errors import UserError
from ..runtime.onnx import open_session
from .markup import ALPHABET, is_visible, normalized

_HEIGHT = 48
_TEXT_HEIGHT = 34
_MARGIN = 8
_MAX_WIDTH = 1600
_FLOOR = 1e-4


@dataclass(frozen=True)
class Opinion:
    text: str
    confidence: float
    steps: np.ndarray
    """The probability of each of the model's characters, step by step along the lines."""


class Recognizer:
    """It runs on one thread, as lines are too small to split; several threads may call it at once."""

    def __init__(self) -> None:
        self._session = open_session(bundled_model("rec"), threads=1)
        listed = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._characters = ["", *listed, " "]
        self._allowed = np.array([_is_plausible(character) for character in self._characters], np.float32)
        self._forms = defaultdict(list)
        for index, character in enumerate(self._characters):
            self._forms[_key(character)].append(index)

    def read(self, lines: Sequence[np.ndarray]) -> Opinion:
        """Each line is a tight crop, from 0 for paper to 255 for ink."""
        scores = [self._scores(line) for line in lines]
        texts = []
        confidence = 1.0
        for steps in scores:
            best = (steps * self._allowed).argmax(1)
            starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
            texts.append("".join(self._characters[index] for index in best[starts]))
            confidence *= float(steps[starts, best[starts]].prod())
        return Opinion(normalized(" ".join(texts)), confidence, np.vstack(scores))

    def log_probability(self, opinion: Opinion, markup: str) -> float:
        """Of its visible characters in any case, summed over their alignments as in CTC."""
        keys = [""]
        for key in filter(None, map(_key, markup)):
            keys += [key, ""]
        chances = np.column_stack([opinion.steps[:, self._forms.get(key, [])].sum(1) for key in keys])
        may_skip = np.array([at > 1 and key != keys[at - 2] for at, key in enumerate(keys)])
        reached = np.zeros(len(keys) + 2)
        reached[2] = 1
        for step in chances:
            reached[2:] = (reached[2:] + reached[1:-1] + reached[:-2] * may_skip) * (step + _FLOOR)
        return float(np.log(reached[-2:].sum() + 1e-30))

    def _scores(self, ink: np.ndarray) -> np.ndarray:
        factor = _TEXT_HEIGHT / len(ink)
        width = min(max(round(ink.shape[1] * factor), 1), _MAX_WIDTH)
        line = cv2.resize(
            ink, (width, _TEXT_HEIGHT), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        )
        page = np.ones((_HEIGHT, width + 2 * _MARGIN), np.float32)
        top = (_HEIGHT - _TEXT_HEIGHT) // 2
        page[top : top + _TEXT_HEIGHT, _MARGIN:-_MARGIN] -= line * (2 / max(int(line.max()), 1))
        return np.asarray(self._session.run(None, {"x": np.repeat(page[None, None], 3, 1)})[0])[0]


def bundled_model(kind: str) -> Path:
    models = sorted(Path(str(files("rapidocr") / "models")).glob(f"*_{kind}_*.onnx"))
    if not models:
        raise UserError(f"the installed rapidocr holds no {kind} model; reinstall it")
    return models[-1]


@cache
def recognizer() -> Recognizer:
    return Recognizer()


def _key(character: str) -> str:
    """What it is compared as. That is nothing for a space or a mark."""
    return "".join(filter(is_visible, normalized(character).casefold()))


def _is_plausible(character: str) -> bool:
    """The model knows thousands of dingbats, which drawings would be mistaken for."""
    if set(normalized(character)) <= set(ALPHABET):
        return True
    return unicodedata.category(character[0]).startswith("L")
