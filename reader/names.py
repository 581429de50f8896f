"""Which of a block's text, its caption and its type becomes its name."""

import re
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..data.contrast import on_light_paper
from ..data.diagram import Box
from ..runtime.machine import usable_cores
from ..runtime.parallel import map_in_threads
from .captions import read_caption
from .ink import look_inside
from .layout import read_text
from .recognizer import recognizer
from .symbols import drawn_type, empty_type, shape_of, written_type

OCR_VERSION = 2
"""Raised whenever the same picture may get other names, so that caches of names expire."""

# The text beside these names a signal, not the node.
_NEVER_CAPTIONED = ("Sum", "Mixer", "Multiplier", "Antenna")
_STRAY_LETTERS = re.compile(r"\S{1,2}( \S{1,2})+")


def read_names(image: Image.Image, boxes: Sequence[Box], threads: int | None = None) -> list[str]:
    """One name for each box. None is empty, and several may be equal."""
    if not boxes:
        return []
    grey = on_light_paper(image)
    recognizer()  # Loaded once, before the threads race for it.
    return list(map_in_threads(lambda box: _name(grey, box, boxes), boxes, threads or min(usable_cores(), 4)))


def _name(grey: np.ndarray, box: Box, boxes: Sequence[Box]) -> str:
    block = look_inside(grey, box)
    shape = shape_of(block)
    kind = drawn_type(block, shape)
    if kind is None:
        text, confidence, _ = read_text(block.ink)
        kind = written_type(text, shape)
        if kind is None and _is_a_name(text):
            # Stray letters are pin labels, or a drawing that was misread.
            doubtful = confidence < 0.75 or _STRAY_LETTERS.fullmatch(text)
            return (doubtful and read_caption(grey, box, boxes)) or text
    kind = kind or empty_type(shape)
    return kind if kind in _NEVER_CAPTIONED else read_caption(grey, box, boxes) or kind


def _is_a_name(text: str) -> bool:
    """Drawings are read as punctuation, or as one Chinese character."""
    letters = [character for character in text if character.isalnum()]
    return len(letters) > 1 or any(letter < "\u2e80" for letter in letters)
