"""Boxes from other labelling tools. They have no wires, so their diagrams have no edges."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

import yaml
from pydantic import Field

from ..runtime.errors import UserError
from ..runtime.progress import progress
from .checks import checked_box
from .diagram import Author, Component, Diagram
from .files import by_stem, find_files
from .images import find_images, image_size
from .order import in_row_major_order, with_unique_names
from .schema import MAX_COMPONENTS, Coordinate, Record, naming_file, read_json
from .splits import Example, write_example
from .text import read_text

_MAX_TEXT_BYTES = 1_000_000


class _Shape(Record):
    label: str
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)
    shape_type: str = "polygon"


class _LabelmeFile(Record):
    shapes: list[_Shape] = Field(max_length=MAX_COMPONENTS)
    image_path: str = Field("", alias="imagePath")
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")


class _CocoImage(Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _CocoCategory(Record):
    id: str
    name: str


class _CocoAnnotation(Record):
    image_id: str
    category_id: str
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    iscrowd: bool = False


class _CocoFile(Record):
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory]


def read_labelme(folder: Path) -> list[Example]:
    """A folder of labelme files. Each goes with the image of its own name, or else with its `imagePath`."""
    images, examples = by_stem(find_images(folder, recursive=False)), []
    for path in by_stem(find_files(folder, {".json"})).values():
        content = read_json(path)
        with naming_file(path):
            file = _LabelmeFile.model_validate(content)
            image = images.get(path.stem) or folder / PureWindowsPath(file.image_path).as_posix()
            if not image.is_file():
                raise UserError(f"no image called {path.stem} lies beside it, and imagePath leads to none")
            size = _checked_size(image, file.width, file.height)
            boxes = [
                (shape.label, corners, f"shapes[{index}].points")
                for index, shape in enumerate(file.shapes)
                if (corners := _enclose(shape))
            ]
            examples.append(_example(path.stem, image, size, boxes, "person"))
    return _some(examples, f"{folder}: no labelme files")


def _enclose(shape: _Shape) -> Sequence[float] | None:
    """The box around a shape. Lines and points mark something other than a component."""
    kind, (xs, ys) = shape.shape_type.strip().lower(), zip(*shape.points, strict=True)
    if kind == "circle":
        radius = abs(complex(xs[-1] - xs[0], ys[-1] - ys[0]))
        return xs[0] - radius, ys[0] - radius, xs[0] + radius, ys[0] + radius
    return None if kind in ("line", "linestrip", "point", "points") else (min(xs), min(ys), max(xs), max(ys))


def read_yolo(folder: Path) -> list[Example]:
    """One split's images. Their text files lie beside them, or where their path has `labels` for `images`."""
    images = list(by_stem(find_images(folder)).values())
    homes = sorted({image.parent for image in images})
    if len(homes) != 1:
        found = f"images lie in {', '.join(map(str, homes[:5]))}; import each as its own split"
        raise UserError(f"{folder}: {found if homes else 'no images'}")
    head, found, tail = f"{homes[0].resolve().as_posix()}/".rpartition("/images/")
    places = [homes[0], Path(head + "/labels", tail)] if found else homes
    labels = {path.stem: path for place in places if place.is_dir() for path in find_files(place, {".txt"})}
    if not any(image.stem in labels for image in images):
        raise UserError(f"{folder}: no YOLO labels for its images in {' or '.join(map(str, places))}")
    root = Path(head) if found else homes[0]
    names, examples = _class_names([*places, root, *([root.parent] if found and not tail else [])]), []
    for image in images:
        # By YOLO's convention, an image with no text file has no objects.
        path, size = labels.get(image.stem), image_size(image)
        lines = enumerate(read_text(path, _MAX_TEXT_BYTES).splitlines() if path else [], 1)
        with naming_file(path or image):
            boxes = [_yolo_box(line, f"line {number}", names, size) for number, line in lines if line.strip()]
            examples.append(_example(image.stem, image, size, boxes))
    return examples


def _class_names(folders: list[Path]) -> dict[int, str]:
    """From the nearest classes.txt, obj.names, data.yaml or dataset.yaml."""
    for folder in filter(Path.is_dir, folders):
        for path in find_files(folder, {".txt", ".names", ".yaml", ".yml"}):
            if path.name.lower() in ("classes.txt", "obj.names"):
                return dict(enumerate(read_text(path, _MAX_TEXT_BYTES).strip().splitlines()))
            if path.suffix.lower() in (".yaml", ".yml") and path.stem.lower() in ("data", "dataset"):
                try:
                    names = yaml.safe_load(read_text(path, _MAX_TEXT_BYTES))["names"]
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(key): str(name) for key, name in pairs}
                except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
                    raise UserError(f"{path}: cannot read the class `names`: {error}") from error
    return {}


def _yolo_box(
    line: str, field: str, names: dict[int, str], size: tuple[int, int]
) -> tuple[str, Sequence[float], str]:
    try:
        label, *values = map(float, line.split())
    except ValueError:
        label, values = -1.0, []
    if not label.is_integer() or len(values) < 4 or not all(-0.02 <= value <= 1.02 for value in values):
        raise UserError(
            f"{field}: expected a class, then x, y, width and height from 0 to 1; found {line!r:.60}"
        )
    if len(values) <= 5:  # A fifth number is a confidence.
        x, y, width, height = values[:4]
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    xs, ys = [x * size[0] for x in values[::2]], [y * size[1] for y in values[1::2]]
    return names.get(int(label), ""), (min(xs), min(ys), max(xs), max(ys)), field


def read_coco(path: Path, images: Path | None = None) -> list[Example]:
    """A COCO file, whose images lie in the folder `images`, or else beside it or in `images/` there."""
    content, examples = read_json(path), []
    with naming_file(path):
        file = _CocoFile.model_validate(content)
        names, known = {c.id: c.name for c in file.categories}, {image.id for image in file.images}
        if len(known) < len(file.images):
            raise UserError("images: two of them have the same id")
        boxes = defaultdict(list)
        for index, row in enumerate(file.annotations):
            if row.image_id not in known or row.category_id not in names:
                raise UserError(f"annotations[{index}]: its image_id or category_id is not in the file")
            x, y, width, height = row.bbox
            if not row.iscrowd:
                corners = x, y, x + width, y + height
                boxes[row.image_id].append((names[row.category_id], corners, f"annotations[{index}].bbox"))
        folders = [images] if images else [path.parent, path.parent / "images"]
        for index, record in enumerate(file.images):
            name = PureWindowsPath(record.file_name)
            candidates = (folder / tail for folder in folders for tail in (name.as_posix(), name.name))
            if (image := next((found for found in candidates if found.is_file()), None)) is None:
                raise UserError(f"images[{index}].file_name: {record.file_name!r} is not in {folders[0]}")
            size = _checked_size(image, record.width, record.height)
            examples.append(_example(image.stem, image, size, boxes[record.id]))
    by_stem([example.image for example in examples])
    return _some(examples, f"{path}: lists no images")


def add_to_split(examples: Sequence[Example], folder: Path) -> list[Example]:
    """Write those that the split lacks, and return them. A name that another picture has stops it all."""
    present = by_stem(find_images(folder / "images", recursive=False)) if (folder / "images").is_dir() else {}
    for example in examples:
        if (other := present.get(example.name)) and not filecmp.cmp(other, example.image, shallow=False):
            raise UserError(f"{other} is another picture than {example.image}; rename one of them")
    missing = [example for example in examples if not (folder / "jsons" / f"{example.name}.json").exists()]
    return [
        write_example(folder, e.name, present.get(e.name, e.image), e.diagram)
        for e in progress(missing, "Importing")
    ]


def _checked_size(image: Path, width: int | None, height: int | None) -> tuple[int, int]:
    size = image_size(image)
    if width and height and size != (width, height):
        raise UserError(f"made for a {width}×{height} image, but {image} is {size[0]}×{size[1]}")
    return size


def _example(
    name: str,
    image: Path,
    size: tuple[int, int],
    boxes: Iterable[tuple[str, Sequence[float], str]],
    author: Author | None = None,
) -> Example:
    """`boxes` holds each component's name, corners, and place in its file."""
    components = tuple(
        Component(label, checked_box(corners, size, field), author=author) for label, corners, field in boxes
    )
    return Example(name, image, with_unique_names(in_row_major_order(Diagram(components, size=size))))


def _some(examples: list[Example], complaint: str) -> list[Example]:
    if not examples:
        raise UserError(complaint)
    return examples
