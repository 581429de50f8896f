"""Pre-label images with the workflow, for a person to correct."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..data.diagram import Diagram
from ..data.files import file_digest
from ..data.images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, find_images
from ..data.splits import write_example
from ..runtime.errors import UserError
from ..runtime.progress import counted
from ..workflow import Options, Workflow
from ..workflow.api import describe_problems
from ..workflow.batch import Outcome, recognize_all
from ..workflow.sources import Source, Stems
from .store import LabelStore


@dataclass(frozen=True, slots=True)
class ImageFate:
    """What became of one image. `name` is its name in the split."""

    status: Literal["labelled", "kept", "failed"]
    name: str = ""
    message: str = ""


def annotate(paths: Sequence[Path], split: Path, workflow: Workflow, options: Options) -> Iterator[ImageFate]:
    """Add the images to the split. An image is known by its content, and one that has a label keeps it."""
    store, images = LabelStore(split), _find_inputs(paths)
    present = find_images(split / "images", recursive=False) if (split / "images").is_dir() else []
    known = {file_digest(image, MAX_IMAGE_BYTES): image for image in present}
    stems = Stems(Source(image) for image in images)
    for stem in {path.stem for path in (*present, *(split / "jsons").glob("*.[jJ][sS][oO][nN]"))}:
        stems.take(stem)

    names: dict[Path, str] = {}
    seen: dict[str, Path] = {}
    for image in images:
        try:
            digest = file_digest(image, MAX_IMAGE_BYTES)
        except UserError as error:
            yield ImageFate("failed", message=str(error))
            continue
        in_split = image.parent.resolve() == (split / "images").resolve()
        stored = image if in_split else known.get(digest)
        if stored and store.label_path(stored.stem).exists():
            yield ImageFate("kept", stored.stem)
        elif not in_split and digest in seen:
            yield ImageFate("kept", message=f"{image} is the same file as {seen[digest]}, so it is left out")
        else:
            seen[digest] = image
            names[stored or image] = stored.stem if stored else stems.take(image.stem)

    outcomes = recognize_all(workflow, options, [Source(image) for image in names])
    with closing(outcomes):
        for outcome in counted(outcomes, "Labelling", len(names)):
            yield _store(outcome, names[outcome.source.path], store)


def _find_inputs(paths: Sequence[Path]) -> list[Path]:
    images = []
    for path in paths:
        found = find_images(path) if path.is_dir() or not path.exists() else [path]
        if not found or found[0].suffix.lower() not in IMAGE_SUFFIXES:
            raise UserError(f"{path}: neither an image nor a folder of images")
        images += found
    return list({image.resolve(): image for image in images}.values())


def _store(outcome: Outcome, name: str, store: LabelStore) -> ImageFate:
    if outcome.error:
        return ImageFate("failed", message=outcome.error)
    image, result = outcome.source.path, outcome.found[0].result
    if result.unanswered:  # Written down, the gap would read as "no connections".
        return ImageFate("failed", message=f"{image}: {'; '.join(describe_problems(result))}")
    with store.locked():
        try:
            write_example(store.folder, name, image, _by_model(result.diagram))
        except UserError as error:
            return ImageFate("failed", message=str(error))
    return ImageFate("labelled", name, "" if result.diagram.components else f"{image}: no components found")


def _by_model(diagram: Diagram) -> Diagram:
    components = tuple(replace(component, author="model") for component in diagram.components)
    edges = tuple(replace(edge, author="model") for edge in diagram.edges)
    return replace(diagram, components=components, edges=edges)
