"""Find the near-duplicates among many pictures.

Block diagrams of one kind look alike from afar, so a perceptual hash alone would raise false alarms.
Thumbnails only propose a few partners for each picture, and each of those is compared in detail.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..data.splits import Example, summarize_faults
from ..runtime.errors import UserError
from ..runtime.machine import usable_cores
from ..runtime.progress import counting, progress
from .likeness import THUMBNAIL, Likeness, compare, read_figure

_MIN_CORRELATION = 0.85
_MAX_ASPECT_CHANGE = 0.15
_PARTNERS = 3
_ROWS_AT_ONCE = 512


@dataclass(frozen=True, slots=True)
class Duplicate:
    first: Path
    second: Path
    likeness: Likeness


class Gallery:
    """The thumbnails of some pictures, 2 kB each."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.unreadable: dict[Path, str] = {}
        self._thumbnails = np.zeros((len(paths), THUMBNAIL**2), np.float32)
        self._aspects = np.zeros(len(paths), np.float32)
        pool = ThreadPoolExecutor(min(usable_cores(), 8))
        try:
            with counting("Reading images", len(paths)) as advance:
                for _ in pool.map(self._read, range(len(paths))):
                    advance()
        finally:
            pool.shutdown(cancel_futures=True)

    def _read(self, index: int) -> None:
        try:
            figure = read_figure(self.paths[index])
            self._thumbnails[index], self._aspects[index] = figure.thumbnail(), figure.aspect
        except UserError as error:
            self.unreadable[self.paths[index]] = str(error)

    def duplicates(self, others: "Gallery | None" = None) -> list[Duplicate]:
        """The best match of each picture among `others`, or else among the pictures before it."""
        found, read = [], lru_cache(maxsize=64)(read_figure)
        for path, partners in progress(list(self._proposals(others or self)), "Comparing images"):
            best = None
            for partner in partners:
                likeness = compare(read(partner), read(path))
                if likeness == "copy":
                    best = Duplicate(partner, path, likeness)
                    break
                best = best or (likeness and Duplicate(partner, path, likeness))
            found += [best] if best else []
        return found

    def _proposals(self, others: "Gallery") -> Iterator[tuple[Path, list[Path]]]:
        for start in range(0, len(self.paths), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            correlations = self._thumbnails[rows] @ others._thumbnails.T
            correlations[np.abs(self._aspects[rows, None] - others._aspects) > _MAX_ASPECT_CHANGE] = 0
            for index, row in enumerate(correlations, start):
                close = np.flatnonzero(row[: index if others is self else None] > _MIN_CORRELATION)
                if len(close):
                    closest = close[np.argsort(-row[close], kind="stable")[:_PARTNERS]]
                    yield self.paths[index], [others.paths[other] for other in closest]


def refuse_copies(train: Sequence[Example], held_out: Sequence[Example]) -> None:
    """Raise if a training image is a copy of a held-out one, or if any cannot be read."""
    if not train or not held_out:
        return
    training, tests = (Gallery([example.image for example in split]) for split in (train, held_out))
    if unreadable := training.unreadable | tests.unreadable:
        raise UserError(summarize_faults(sorted(unreadable.values())))
    copies = [pair for pair in training.duplicates(tests) if pair.likeness == "copy"]
    if copies:
        lines = summarize_faults([f"{pair.second} is a copy of {pair.first}" for pair in copies])
        raise UserError(f"training on an evaluation image would inflate the scores; remove these:\n{lines}")
