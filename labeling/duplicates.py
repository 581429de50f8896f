"""Find the near-duplicates among many pictures.

Block diagrams of one kind look alike from afar, so a perceptual hash alone would raise false alarms.
Thumbnails only propose a few partners for each picture, and each of those is compared in detail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..data.files import file_digest
from ..data.images import MAX_IMAGE_BYTES
from ..data.splits import summarize_faults
from ..runtime.cache import Cache
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder, usable_cores
from ..runtime.parallel import map_in_threads
from ..runtime.progress import counted
from .likeness import SKETCH, THUMBNAIL, Likeness, compare, read_windows, sketches_agree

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


class Gallery:
    """The outlines of some pictures, 13 kB each."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.unreadable: dict[Path, str] = {}
        self._thumbnails = np.zeros((2, len(paths), THUMBNAIL**2), np.float32)
        self._aspects = np.zeros((2, len(paths)), np.float32)
        self._sketches = np.zeros((2, len(paths), SKETCH, SKETCH), np.uint8)
        outlines = map_in_threads(_outline, paths, _threads())
        for index, outline in enumerate(counted(outlines, "Reading images", len(paths))):
            if isinstance(outline, str):
                self.unreadable[paths[index]] = outline
            else:
                self._thumbnails[:, index], self._aspects[:, index], self._sketches[:, index] = outline

    def duplicates(self, others: "Gallery | None" = None) -> list[Duplicate]:
        """The best match of each picture among `others`, or else among the pictures before it."""
        proposals = list(self._proposals(others or self))
        matches = map_in_threads(
            lambda proposal: self._match(*proposal, others or self), proposals, _threads()
        )
        return list(filter(None, counted(matches, "Comparing images", len(proposals))))

    def _proposals(self, others: "Gallery") -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """A picture, and its likely partners, each with the window in which they look alike."""
        for start in range(0, len(self.paths), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = slice(rows.stop if others is self else None)
            correlations = self._thumbnails[:, rows] @ others._thumbnails[:, columns].mT
            for index, windows in enumerate(correlations.swapaxes(0, 1), start):
                partners = []
                for window, row in enumerate(windows):
                    close = np.flatnonzero(row[: index if others is self else None] > _MIN_CORRELATION)
                    stretch = np.abs(others._aspects[window, close] - self._aspects[window, index])
                    close = close[stretch <= _MAX_ASPECT_CHANGE]
                    partners += [
                        (other, window) for other in close[np.argsort(-row[close], kind="stable")[:_PARTNERS]]
                    ]
                if partners:
                    yield index, partners

    def _match(self, index: int, partners: list[tuple[int, int]], others: "Gallery") -> Duplicate | None:
        path, read, found = self.paths[index], cache(read_windows), None
        for other, window in partners:
            # A miss across splits would be a leak, so only the search within one takes this short cut.
            if others is self and not sketches_agree(*self._sketches[window, [other, index]]):
                continue
            partner = others.paths[other]
            if likeness := compare(read(partner)[window], read(path)[window]):
                if likeness == "copy":
                    return Duplicate(partner, path, likeness)
                found = found or Duplicate(partner, path, likeness)
        return found


def _threads() -> int:
    return min(usable_cores(), 8)


def _outline(path: Path) -> tuple[list[np.ndarray], list[float], list[np.ndarray]] | str:
    """The thumbnail, the aspect and the sketch of each window, or why the picture cannot be read."""
    try:
        figures = read_windows(path)
    except UserError as error:
        return str(error)
    return [f.thumbnail for f in figures], [f.aspect for f in figures], [f.sketch for f in figures]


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
