"""Find the near-duplicates among many pictures.

Block diagrams of one kind look alike from afar, so a perceptual hash alone would raise false alarms.
Thumbnails only propose a few partners for each picture, and each of those is compared in detail.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..data.files import file_digest
from ..data.images import MAX_IMAGE_BYTES
from ..data.splits import summarize_faults
from ..runtime.cache import Cache
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder, usable_cores
from ..runtime.parallel import map_in_threads
from ..runtime.progress import counted
from .likeness import SKETCH, THUMBNAIL, TURNS, UPRIGHT, Likeness, Turn, compare, read_windows, sketches_agree

_MIN_CORRELATION = 0.85
_MAX_ASPECT_CHANGE = 0.15
_PARTNERS = 2
_ROWS_AT_ONCE = 512
_SEARCH_VERSION = 2
"""Raised whenever the search may find more, so that earlier passes expire."""


@dataclass(frozen=True, slots=True)
class Duplicate:
    first: Path
    second: Path
    likeness: Likeness


class _Partner(NamedTuple):
    """Another picture, with the window in which it looks alike, and the turn that makes it so."""

    other: int
    window: int
    turn: Turn


class Gallery:
    """The outlines of some pictures, 13 kB each."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.unreadable: dict[Path, str] = {}
        self._thumbnails = np.zeros((2, len(paths), THUMBNAIL, THUMBNAIL), np.float32)
        self._aspects = np.zeros((2, len(paths)), np.float32)
        self._sketches = np.zeros((2, len(paths), SKETCH, SKETCH), np.uint8)
        outlines = map_in_threads(_outline, paths, _threads())
        for index, outline in enumerate(counted(outlines, "Reading images", len(paths))):
            if isinstance(outline, str):
                self.unreadable[paths[index]] = outline
            else:
                self._thumbnails[:, index], self._aspects[:, index], self._sketches[:, index] = outline

    def duplicates(self, others: "Gallery | None" = None) -> list[Duplicate]:
        """The best match of each picture among `others`, or else among the pictures before it.

        Augmented data sets hold mirrored and turned copies. Those are looked for among `others` alone.
        """
        partners: defaultdict[int, list[_Partner]] = defaultdict(list)
        for turn in TURNS if others else [UPRIGHT]:
            for index, partner in self._proposals(others or self, turn):
                partners[index].append(partner)
        matches = map_in_threads(
            lambda index: self._match(index, partners[index], others or self), sorted(partners), _threads()
        )
        return list(filter(None, counted(matches, "Comparing images", len(partners))))

    def _proposals(self, others: "Gallery", turn: Turn) -> Iterator[tuple[int, _Partner]]:
        """A picture, and each of its likely partners."""
        thumbnails = turn.apply(others._thumbnails).reshape(2, -1, THUMBNAIL**2)  # [windows, others, pixels]
        own = self._thumbnails.reshape(2, -1, THUMBNAIL**2)
        aspects = -others._aspects if turn.swaps_axes else others._aspects
        for start, window in product(range(0, len(self.paths), _ROWS_AT_ONCE), range(2)):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = slice(rows.stop if others is self else None)
            correlations = own[window, rows] @ thumbnails[window, columns].T  # [rows, columns]
            if others is self:
                correlations[:, start:] = np.tril(correlations[:, start:], -1)
            for row in np.flatnonzero(correlations.max(axis=1) > _MIN_CORRELATION).tolist():
                close = np.flatnonzero(correlations[row] > _MIN_CORRELATION)
                stretch = np.abs(aspects[window, close] - self._aspects[window, start + row])
                close = close[stretch <= _MAX_ASPECT_CHANGE]
                for other in close[np.argsort(-correlations[row, close], kind="stable")[:_PARTNERS]]:
                    yield start + row, _Partner(other, window, turn)

    def _match(self, index: int, partners: list[_Partner], others: "Gallery") -> Duplicate | None:
        path = self.paths[index]
        read = cache(read_windows)
        variant = None
        for other, window, turn in partners:
            # Missing a plain copy in another split would be a leak, so that search takes no short cut.
            may_skip = others is self or turn != UPRIGHT
            sketches = turn.apply(others._sketches[window, other]), self._sketches[window, index]
            if may_skip and not sketches_agree(*sketches):
                continue
            partner = others.paths[other]
            likeness = compare(read(partner, turn)[window], read(path)[window])
            if likeness == "copy":
                return Duplicate(partner, path, likeness)
            if likeness and turn == UPRIGHT:
                variant = variant or Duplicate(partner, path, likeness)
        return variant


def _threads() -> int:
    return min(usable_cores(), 8)


def _outline(path: Path) -> tuple[list[np.ndarray], list[float], list[np.ndarray]] | str:
    """The thumbnail, the aspect and the sketch of each window, or why the picture cannot be read."""
    try:
        windows = read_windows(path)
    except UserError as error:
        return str(error)
    return [w.thumbnail for w in windows], [w.aspect for w in windows], [w.sketch for w in windows]


def refuse_copies(train: Sequence[Path], held_out: Sequence[Path]) -> None:
    """Raise if a training image is a copy of a held-out one, or if any cannot be read.

    Files that have passed together are known by their content, and are not searched again.
    """
    if not train or not held_out:
        return
    passed = Cache(cache_folder("copies"))
    digests = [[file_digest(path, MAX_IMAGE_BYTES) for path in split] for split in (train, held_out)]
    contents = [_SEARCH_VERSION, *digests]
    if passed.get(contents):
        return
    training, tests = Gallery(train), Gallery(held_out)
    if unreadable := training.unreadable | tests.unreadable:
        raise UserError(summarize_faults(sorted(unreadable.values())))
    copies = [pair for pair in training.duplicates(tests) if pair.likeness == "copy"]
    if copies:
        lines = summarize_faults([f"{pair.second} is a copy of {pair.first}" for pair in copies])
        raise UserError(f"training on an evaluation image would inflate the scores; remove these:\n{lines}")
    passed.put(contents, True)
