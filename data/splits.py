"""A split on disk: `images/NAME.ext` goes with `jsons/NAME.json`, in contest or native form."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from PIL import Image

from ..runtime.atomic import write_bytes, write_json
from ..runtime.errors import UserError
from ..runtime.progress import progress
from .checks import checked_box
from .contest import ContestFile, to_contest
from .diagram import Diagram
from .files import by_stem, find_files, read_bytes
from .images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, encode_image, find_images, image_size
from .labels import read_diagram
from .native import NativeFile, to_native
from .schema import naming_file

_FAULTS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled diagram and the file that holds its picture."""

    name: str
    image: Path
    diagram: Diagram


def read_split(folder: Path) -> list[Example]:
    """Every labelled diagram of a split, by name. Any faulty label is an error."""
    examples, faults = check_split(folder)
    if faults:
        raise UserError(summarize_faults(faults))
    if not examples:
        raise UserError(f"{folder}: no diagrams in images/ and jsons/")
    return examples


def check_split(folder: Path) -> tuple[list[Example], list[str]]:
    """The sound examples of a split, and a message for each file that is faulty or has no partner."""
    images = by_stem(find_images(folder / "images", recursive=False))
    labels = by_stem(find_files(folder / "jsons", {".json"}))
    examples, faults = [], []
    for name in progress(sorted(images.keys() | labels.keys()), f"Reading {folder.name}"):
        if name not in labels:
            faults.append(f"{images[name]}: has no label {folder / 'jsons' / name}.json")
        elif name not in images:
            faults.append(f"{labels[name]}: has no image in {folder / 'images'}")
        else:
            try:
                diagram = read_diagram(labels[name], image_size(images[name]))
                examples.append(Example(name, images[name], diagram))
            except UserError as error:
                faults.append(str(error))
    return examples, faults


def summarize_faults(faults: list[str]) -> str:
    hidden = len(faults) - _FAULTS_SHOWN
    return "\n".join(faults[:_FAULTS_SHOWN]) + (f"\n... and {hidden} more faulty files" if hidden > 0 else "")


def name_some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def unwired_names(diagrams: Mapping[str, Diagram]) -> list[str]:
    """The labels in which a missing edge does not mean "not connected"."""
    return [name for name, diagram in diagrams.items() if not diagram.is_wired]


def write_example(
    folder: Path,
    name: str,
    image: Path | bytes | Image.Image,
    diagram: Diagram,
    *,
    form: Literal["native", "contest"] = "native",
    overwrite: bool = False,
) -> Example:
    """Add a diagram to a split. A file or a PNG's bytes are copied as they are; a picture becomes PNG."""
    label = folder / "jsons" / f"{name}.json"
    is_file = isinstance(image, Path)
    suffix = image.suffix if is_file and image.suffix.lower() in IMAGE_SUFFIXES else ".png"
    picture = folder / "images" / f"{name}{suffix}"
    if isinstance(image, Image.Image):
        image = encode_image(image)
    pixels = read_bytes(image, MAX_IMAGE_BYTES) if isinstance(image, Path) else image
    is_in_place = picture.exists() and picture.read_bytes() == pixels
    for path in [label] if is_in_place else [label, picture]:
        if path.exists() and not overwrite:
            raise UserError(f"{path}: exists already, and is left as it is")
    diagram = replace(diagram, size=image_size(image))
    model, content = (
        (NativeFile, to_native(diagram)) if form == "native" else (ContestFile, to_contest(diagram))
    )
    with naming_file(label):
        for i, box in enumerate(diagram.boxes):
            checked_box(box, diagram.size, f"component {i + 1}")
        stored = model.model_validate(content).to_diagram(diagram.size)
    if not is_in_place:
        write_bytes(picture, pixels)
    write_json(label, content)
    return Example(name, picture, stored)
