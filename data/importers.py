"""Boxes from other labelling tools. They have no wires, so their diagrams have no edges."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

from ..runtime.atomic import write_bytes
from ..runtime.errors import UserError
from ..runtime.progress import progress
from . import yolo
from .annotations import CocoFile, LabelmeFile
from .checks import checked_box
from .diagram import Author, Box, Component, Diagram
from .files import by_stem, find_files, read_bytes
from .images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, find_images, image_size
from .order import in_row_major_order, with_unique_names
from .schema import MAX_COMPONENTS, naming_file, read_json
from .splits import Example, name_some, write_example
from .text import folded_name, pair_names

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Imported:
    name: str
    image: Path
    """The picture, or the labelme file that holds it."""
    diagram: Diagram
    is_embedded: bool = False

    def picture(self) -> bytes:
        if self.is_embedded:
            return LabelmeFile.model_validate(read_json(self.image)).picture()
        return read_bytes(self.image, MAX_IMAGE_BYTES)


def read_labelme(folder: Path) -> list[Imported]:
    """A folder of labelme files. Each takes the image of its name, its `imagePath`, or its `imageData`."""
    images = by_stem(find_images(folder, recursive=False))
    labels = by_stem(find_files(folder, {".json"}))
    if not labels:
        raise UserError(f"{folder}: no labelme files")
    partners = pair_names(labels, images)
    examples = []
    for name, path in labels.items():
        content = read_json(path)
        with naming_file(path):
            file = LabelmeFile.model_validate(content)
            written = PureWindowsPath(file.image_path).as_posix()
            image = images[partners[name]] if name in partners else folder / written
            is_usable = image.is_file()
            if is_usable and file.image_data and file.width and file.height:
                # A picture of another size has replaced the one that was labelled.
                is_usable = image_size(image) == (file.width, file.height)
            if not is_usable and not file.image_data:
                raise UserError(f"no image called {name} lies beside it, and imagePath leads to none")
            size = image_size(image) if is_usable else file.picture_size()
            _check_size(size, file.width, file.height, image if is_usable else "imageData")
            boxes = [
                (shape.label, box, f"shapes[{index}].points")
                for index, shape in enumerate(file.shapes)
                if (box := shape.box(f"shapes[{index}]"))
            ]
            diagram = _diagram(size, boxes, "person")
        examples.append(Imported(name, image if is_usable else path, diagram, not is_usable))
    return examples


def read_yolo(folder: Path) -> list[Imported]:
    """One split's images. Their text files lie beside them, or where their path has `labels` for `images`."""
    images = by_stem(find_images(folder))
    homes = sorted({image.parent for image in images.values()})
    if len(homes) != 1:
        found = f"images lie in {', '.join(map(str, homes[:5]))}; import each as its own split"
        raise UserError(f"{folder}: {found if homes else 'no images'}")
    places, roots = _yolo_folders(homes[0].resolve())
    settings = yolo.read_settings([*places, *roots])
    labels = _yolo_labels(images, places)
    if not labels:
        raise UserError(f"{folder}: no YOLO labels for its images in {' or '.join(map(str, places))}")
    rows = {path: yolo.read_rows(path) for path in labels.values()}
    yolo.refuse_ambiguous(rows, settings)
    examples = []
    for name, image in images.items():
        size = image_size(image)
        path = labels.get(name, image)  # By YOLO's convention, an image with no text file has no objects.
        with naming_file(path):
            boxes = [
                (row.name(settings), row.box(settings).scaled(*size), row.place) for row in rows.get(path, [])
            ]
            examples.append(Imported(name, image, _diagram(size, boxes)))
    _mention("Images with no text file, which get no boxes", images.keys() - labels.keys())
    return examples


def _yolo_folders(home: Path) -> tuple[list[Path], list[Path]]:
    """Where the text files of the images in `home` may lie, and where else the data set may be described."""
    images = next((folder for folder in (home, *home.parents) if folder.name.lower() == "images"), None)
    if images is None:
        return [home], [home.parent]
    root = images.parent
    labels = next((folder for folder in root.iterdir() if folder.name.lower() == "labels"), root / "labels")
    return [home, labels / home.relative_to(images)], [
        labels,
        root,
        *([root.parent] if home == images else []),
    ]


def _yolo_labels(images: dict[str, Path], places: Sequence[Path]) -> dict[str, Path]:
    texts = {}
    for place in filter(Path.is_dir, places):
        for path in by_stem(find_files(place, {".txt"})).values():
            has_two_suffixes = path.stem not in images and Path(path.stem).suffix.lower() in IMAGE_SUFFIXES
            texts[Path(path.stem).stem if has_two_suffixes else path.stem] = path
    labels = {name: texts[partner] for name, partner in pair_names(images, texts).items()}
    others = set(texts.values()) - set(labels.values())
    _mention(
        "Text files with no image, left out", [p.name for p in others if p.name.lower() != "classes.txt"]
    )
    return labels


def read_coco(path: Path, images: Path | None = None) -> list[Imported]:
    """A COCO file, whose images lie in the folder `images`, or else beside it or in `images/` there."""
    content = read_json(path)
    with naming_file(path):
        file = CocoFile.model_validate(content)
        if not file.images:
            raise UserError("lists no images")
        names = {category.id: category.name for category in file.categories}
        known = {image.id for image in file.images}
        if len(known) < len(file.images) or any(names[c.id] != c.name for c in file.categories):
            raise UserError("two images, or two categories, have the same id")
        boxes = defaultdict(list)
        for index, row in enumerate(file.annotations):
            field = f"annotations[{index}]"
            if row.image_id not in known or row.category_id not in names:
                raise UserError(f"{field}: its image_id or category_id is not in the file")
            if not row.iscrowd:
                boxes[row.image_id].append((names[row.category_id], row.box(field), f"{field}.bbox"))
        folders = [images] if images else [path.parent, path.parent / "images"]
        listed = cache(_by_folded_name)
        examples: dict[str, Imported] = {}
        for index, record in enumerate(file.images):
            field = f"images[{index}].file_name"
            name = PureWindowsPath(record.file_name)
            tried = [folder / tail for folder in folders for tail in (name.as_posix(), name.name)]
            in_any_case = (listed(place.parent).get(folded_name(place.name)) for place in tried)
            image = next(filter(Path.is_file, tried), None) or next(filter(None, in_any_case), None)
            if image is None:
                raise UserError(f"{field}: {record.file_name!r} is not in {folders[0]}")
            if image.stem in examples:
                raise UserError(f"{field}: an earlier image is also called {image.stem}; rename one of them")
            size = image_size(image)
            _check_size(size, record.width, record.height, image)
            examples[image.stem] = Imported(image.stem, image, _diagram(size, boxes[record.id]))
    _mention(
        "Crowds, left out", [f"annotations[{i}]" for i, row in enumerate(file.annotations) if row.iscrowd]
    )
    return list(examples.values())


def _by_folded_name(folder: Path) -> dict[str, Path]:
    return {folded_name(path.name): path for path in folder.glob("*")}


def add_to_split(examples: Sequence[Imported], folder: Path) -> list[Example]:
    """Write those that the split lacks, and return them. A name that another picture has stops it all."""
    present = by_stem(find_images(folder / "images", recursive=False)) if (folder / "images").is_dir() else {}
    for example in examples:
        other = present.get(example.name)
        if other and read_bytes(other, MAX_IMAGE_BYTES) != example.picture():
            raise UserError(f"{other} is another picture than that of {example.image}; rename one of them")
    missing = [example for example in examples if not (folder / "jsons" / f"{example.name}.json").exists()]
    added = []
    for example in progress(missing, "Importing"):
        image = present.get(example.name, example.image)
        if example.is_embedded and example.name not in present:
            picture = example.picture()
            suffix = ".jpg" if picture.startswith(b"\xff\xd8") else ".png"
            image = folder / "images" / f"{example.name}{suffix}"
            write_bytes(image, picture)
        added.append(write_example(folder, example.name, image, example.diagram))
    return added


def _check_size(size: tuple[int, int], width: int | None, height: int | None, image: Path | str) -> None:
    if width and height and size != (width, height):
        raise UserError(f"made for a {width}×{height} image, but {image} is {size[0]}×{size[1]}")


def _diagram(
    size: tuple[int, int], boxes: Iterable[tuple[str, Box, str]], author: Author | None = None
) -> Diagram:
    """`boxes` holds each component's name, box, and place in its file."""
    components = tuple(
        Component(name, checked_box(box, size, field), author=author) for name, box, field in boxes
    )
    if len(components) > MAX_COMPONENTS:
        raise UserError(f"{len(components):,} boxes in one image are over the limit of {MAX_COMPONENTS:,}")
    return with_unique_names(in_row_major_order(Diagram(components, size=size)))


def _mention(what: str, names: Iterable[str]) -> None:
    if names := list(names):
        logger.warning("%s: %s", what, name_some(names))
