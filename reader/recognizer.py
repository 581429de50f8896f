"""A second opinion on a line, from the recognition model that rapidocr ships. Nothing is downloaded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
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
_CHINESE = ("\u4e00", "\u9fff")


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

    def log_probabilities(self, opinion: Opinion, markups: Sequence[str]) -> np.ndarray:
        """Of each one's visible characters in any case, summed over their alignments as in CTC."""
        spelt = [list(filter(None, map(_key, markup))) for markup in markups]
        alphabet = ["", *{key for keys in spelt for key in keys}]
        chances = np.column_stack([opinion.steps[:, self._forms.get(key, [])].sum(1) for key in alphabet])
        ends = np.array([2 * len(keys) for keys in spelt])
        states = np.zeros((len(spelt), ends.max() + 1), int)  # Characters, with a blank between each two.
        for row, keys in zip(states, spelt, strict=True):
            row[1 : 2 * len(keys) : 2] = [alphabet.index(key) for key in keys]
        may_skip = states != np.pad(states, ((0, 0), (2, 0)))[:, :-2]
        reached = np.zeros((len(spelt), states.shape[1] + 2))
        reached[:, 2] = 1
        for step in chances[:, states] + _FLOOR:
            reached[:, 2:] = (reached[:, 2:] + reached[:, 1:-1] + reached[:, :-2] * may_skip) * step
        rows = np.arange(len(spelt))
        return np.log(reached[rows, ends + 1] + reached[rows, ends + 2] + 1e-30)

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


@lru_cache(maxsize=512)
def _key(character: str) -> str:
    """What it is compared as. That is nothing for a space or a mark."""
    if _CHINESE[0] <= character <= _CHINESE[1]:  # Most of the model's, and slow to normalise.
        return character
    return "".join(filter(is_visible, normalized(character).casefold()))


def _is_plausible(character: str) -> bool:
    """The model knows thousands of dingbats, which drawings would be mistaken for."""
    return character.isalpha() or all(part in ALPHABET for part in normalized(character))
