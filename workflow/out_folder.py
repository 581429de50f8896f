"""A folder with one current result for each input, in which nothing that is not ours is ever lost."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..data.files import fitting_stem
from ..data.splits import name_some
from ..documents.own_files import marked
from ..runtime.atomic import write_bytes
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder
from .sources import Source, Stems, folded, place_of


class Written(NamedTuple):
    """A file of the folder, and what it was made from."""

    name: str
    stem: str
    source: str
    page: int | None
    version: str
    """The digest that the source had."""


class OutFolder:
    """A file is replaced or removed only if we wrote it, and nobody has changed it since.

    The record of that lies in the user's cache, so the folder holds nothing but results. Losing the record
    only makes us more careful. Each line is a receipt for a file's content, then its `Written` as JSON.
    """

    def __init__(self, folder: Path, sources: Sequence[Source], overwrite: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._overwrite = overwrite
        self._record = _record_path(folder)
        self._inputs = {str(place_of(source.path)) for source in sources}
        self._version = cache(_version)
        self._receipts, self._earlier = _read_record(folder)
        self._fresh: dict[str, Written] = {}
        self._given: set[str] = set()
        self._held = self._held_stems(sources)
        self._stems = Stems(sources, taken=[stem for stems in self._held.values() for stem in stems])

    def take_stem(self, source: Source) -> str:
        """The stem that the source's diagram had before, or else one that no other diagram has."""
        held = self._held.get((str(place_of(source.path)), source.page), [])
        stem = next((stem for stem in held if stem not in self._given), None) or self._stems.take(source.stem)
        self._given.add(stem)
        return stem

    def write(self, source: Source, stem: str, by_suffix: Mapping[str, bytes]) -> list[str]:
        """Write a diagram's files, or none if one may not be replaced. Returns their names."""
        files = {
            fitting_stem(stem, suffix) + suffix: marked(content) if suffix.endswith(".png") else content
            for suffix, content in by_suffix.items()
        }
        for name, content in files.items():
            self._check_replaceable(source, name, content)
        place = str(place_of(source.path))
        for name, content in files.items():
            written = Written(name, stem, place, source.page, self._version(place))
            self._add_to_record(_receipt(source.path, name, content), written)
            write_bytes(self._folder / name, content)
            self._fresh[name] = written
        return list(files)

    def remove_stale(self, read: Collection[Source], whole: Collection[Path]) -> Iterator[str]:
        """Remove what this run has outdated, name what it must keep, and yield a message for each.

        `read` are the sources that were read without a fault, and `whole` the files with no other pages.
        """
        pages = {(str(place_of(source.path)), source.page) for source in read}
        files = {str(place_of(path)) for path in whole}
        current = {written.stem for written in self._fresh.values()}
        orphans = []
        for old in self._earlier.values():
            path = self._folder / old.name
            was_read = (old.source, old.page) in pages or old.source in files
            if not os.path.lexists(old.source):
                orphans += [old.name] * (old.name not in self._fresh)
            if old.name in self._fresh or old.source not in self._inputs:
                continue
            if old.version == self._version(old.source) and (old.stem in current or not was_read):
                continue
            if was_read and self._is_unchanged(Path(old.source), old.name):
                path.unlink()
                yield f"removed {path}, which was stale: it came from an earlier {old.source}"
            else:
                yield f"{path} is stale, but is kept: it came from an earlier {old.source}"
        if orphans:
            yield f"{self._folder}: stale, but kept, as their inputs are gone: {name_some(orphans)}"

    def _add_to_record(self, receipt: str, written: Written) -> None:
        if receipt in self._receipts and self._earlier.get(written.name) == written:
            return
        with suppress(OSError):
            self._record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._record.open("a") as record:
                record.write(f"{receipt} {json.dumps(written)}\n")

    def _held_stems(self, sources: Sequence[Source]) -> dict[tuple[str, int | None], list[str]]:
        """The stems in use, by the file and page that they belong to."""
        by_stem = {folded(source.stem): str(place_of(source.path)) for source in sources}
        held: dict[tuple[str, int | None], list[str]] = {}
        for old in self._earlier.values():
            owner = old.source
            namesake = by_stem.get(folded(Source(Path(old.source), old.page).stem))
            if owner not in self._inputs and namesake and self._takes_over(namesake, old):
                owner = namesake
            stems = held.setdefault((owner, old.page), [])
            stems += [old.stem] * (old.stem not in stems)
        return held

    def _takes_over(self, place: str, old: Written) -> bool:
        """Whether an input is the earlier one, moved or saved in another format."""
        if self._overwrite:
            return True
        is_beside = Path(place).parent == Path(old.source).parent
        return not os.path.lexists(old.source) and (is_beside or self._version(place) == old.version)

    def _check_replaceable(self, source: Source, name: str, content: bytes) -> None:
        path = self._folder / name
        if not os.path.lexists(path):
            return
        if str(place_of(path)) in self._inputs:
            raise UserError(f"{path} is an input, so it is kept; choose another --out")
        if self._overwrite or path.read_bytes() == content:
            return
        old = self._earlier.get(name)
        maker = Path(old.source) if old and self._is_same_diagram(source, old) else source.path
        if not self._is_unchanged(maker, name):
            raise UserError(
                f"{path} is not an unchanged result for {source.path}, so it is kept; "
                "choose another --out, or pass --overwrite"
            )

    def _is_same_diagram(self, source: Source, old: Written) -> bool:
        """The source holds that file's stem, or is itself a result under it, as `convert` reads them."""
        place = place_of(source.path)
        if place.parent == self._folder.resolve() and place.name in self._earlier:
            return self._earlier[place.name].stem == old.stem
        return old.stem in self._held.get((str(place), source.page), ())

    def _is_unchanged(self, source: Path, name: str) -> bool:
        return _receipt(source, name, (self._folder / name).read_bytes()) in self._receipts


def sources_of(folder: Path) -> dict[str, Path]:
    """The input that each result was made from, by the result's stem, as far as the record knows."""
    _, files = _read_record(folder)
    return {written.stem: Path(written.source) for written in files.values()}


def _record_path(folder: Path) -> Path:
    return cache_folder("written") / _digest(os.fsencode(folder.resolve()))


def _read_record(folder: Path) -> tuple[set[str], dict[str, Written]]:
    """The receipts, and the files that are still there, by name."""
    receipts = set()
    files = {}
    with suppress(OSError):
        for line in _record_path(folder).read_text().splitlines():
            receipt, _, details = line.partition(" ")
            receipts.add(receipt)
            with suppress(ValueError, TypeError):  # A line may lack them, or be cut short.
                written = Written(*json.loads(details))
                files[written.name] = written
    return receipts, {name: written for name, written in files.items() if (folder / name).is_file()}


def _version(place: str) -> str:
    with suppress(OSError), Path(place).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return ""


def _receipt(source: Path, name: str, content: bytes) -> str:
    return _digest(b"\0".join([os.fsencode(source.resolve()), os.fsencode(name), content]))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
