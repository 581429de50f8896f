"""Pre-label pictures and documents with the workflow, for a person to correct."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..data.diagram import Diagram
from ..data.files import file_digest, fitting_stem
from ..data.images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, find_images
from ..data.splits import write_example
from ..runtime.errors import UserError
from ..runtime.progress import counted
from ..workflow import Options, Workflow
from ..workflow.api import describe_problems
from ..workflow.batch import Found, recognize_all
from ..workflow.sources import Source, Stems, describe_failure, find_sources
from .store import LabelStore

# Room for a number and the longest suffix of a split's files.
_LONGEST_ENDING = "-999.jpeg"


@dataclass(frozen=True, slots=True)
class ImageFate:
    """What became of one picture, whose name in the split is `name`. A "note" is only its message."""

    status: Literal["labelled", "kept", "failed", "note"]
    name: str = ""
    message: str = ""


def annotate(
    paths: Sequence[Path],
    split: Path,
    workflow: Workflow,
    options: Options,
    pages: Container[int] | None = None,
) -> Iterator[ImageFate]:
    """Add the diagrams to the split. A picture is known by its content, and one with a label keeps it."""
    inputs = find_sources(paths, out=split, pages=pages)
    if not inputs.sources:
        raise UserError("\n".join(inputs.notes + inputs.skipped))
    yield from (ImageFate("note", message=note) for note in inputs.notes)
    yield from (ImageFate("failed", message=f"skipped {message}") for message in inputs.skipped)

    growing = _GrowingSplit(split, inputs.sources)
    unlabelled = []
    for source in inputs.sources:
        fate = growing.kept_file(source)
        if fate:
            yield fate
        else:
            unlabelled.append(source)

    empty_files = dict.fromkeys(source.path for source in unlabelled)
    with closing(recognize_all(workflow, options, unlabelled)) as outcomes:
        for outcome in counted(outcomes, "Labelling", len(unlabelled)):
            if outcome.error or outcome.found:
                empty_files.pop(outcome.source.path, None)
            if outcome.error:
                yield ImageFate("failed", message=f"skipped {outcome.error}")
            for found in outcome.found:
                yield from (ImageFate("note", message=f"{outcome.source}: {note}") for note in found.notes)
                yield growing.add(outcome.source, found)
    yield from (ImageFate("note", message=f"{path}: no block diagram found") for path in empty_files)


class _GrowingSplit:
    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        self._store = LabelStore(folder)
        self._images = (folder / "images").resolve()
        present = find_images(self._images, recursive=False) if self._images.is_dir() else []
        labels = (folder / "jsons").glob("*.[jJ][sS][oO][nN]")
        self._by_digest = {file_digest(image, MAX_IMAGE_BYTES): image for image in present}
        self._stems = Stems(sources, taken=[path.stem for path in (*present, *labels)])

    def kept_file(self, source: Source) -> ImageFate | None:
        """The fate of an image file that need not be read, or None if it must be."""
        if source.page or source.path.suffix.lower() not in IMAGE_SUFFIXES:
            return None
        try:
            return self._kept(source, self._stored(source, None))
        except UserError as error:
            return ImageFate("failed", message=f"skipped {error}")

    def add(self, source: Source, found: Found) -> ImageFate:
        if found.result.unanswered:  # Written down, the gap would read as "no connections".
            return ImageFate("failed", message=f"{source}: {'; '.join(describe_problems(found.result))}")
        try:
            stored = self._stored(source, found.picture)
            return self._kept(source, stored) or self._write(source, found, stored)
        except (UserError, OSError) as error:
            return ImageFate("failed", message=f"skipped {describe_failure(source, error)}")

    def _stored(self, source: Source, picture: bytes | None) -> Path | None:
        """The split's file that holds this picture."""
        if picture is None and source.path.parent.resolve() == self._images:
            return source.path
        return self._by_digest.get(_digest(source, picture))

    def _kept(self, source: Source, stored: Path | None) -> ImageFate | None:
        if stored is None or not self._store.label_path(stored.stem).exists():
            return None
        if self._store.picture_changed(stored.stem):
            label = self._store.label_path(stored.stem)
            advice = f"review it again, or delete {label} to have it labelled anew"
            return ImageFate("failed", message=f"{stored} has changed since it was labelled; {advice}")
        if not stored.stem.startswith(fitting_stem(source.stem, _LONGEST_ENDING)):
            return ImageFate("kept", stored.stem, f"{source} is in the split already, as {stored.stem}")
        return ImageFate("kept", stored.stem)

    def _write(self, source: Source, found: Found, stored: Path | None) -> ImageFate:
        name = stored.stem if stored else self._stems.take(fitting_stem(source.stem, _LONGEST_ENDING))
        image = stored or found.picture or source.path
        with self._store.locked():
            example = write_example(self._store.folder, name, image, _by_model(found.result.diagram))
            self._store.start(name)
        self._by_digest[_digest(source, found.picture)] = example.image
        remarks = []
        if name != source.stem:
            remarks.append(f"added as {name}, since its own name is another picture's or is too long")
        if not found.result.diagram.components:
            remarks.append("no components found")
        return ImageFate("labelled", name, f"{source}: {'; '.join(remarks)}" if remarks else "")


def _digest(source: Source, picture: bytes | None) -> str:
    return hashlib.sha256(picture).hexdigest() if picture else file_digest(source.path, MAX_IMAGE_BYTES)


def _by_model(diagram: Diagram) -> Diagram:
    return replace(
        diagram,
        components=tuple(replace(component, author="model") for component in diagram.components),
        edges=tuple(replace(edge, author="model") for edge in diagram.edges),
        ports=tuple(replace(port, author="model") for port in diagram.ports),
    )
