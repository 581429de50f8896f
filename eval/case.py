"""One diagram as the report shows it: its picture, its marks, and its faults in words."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from ..data.diagram import Box, Question
from ..data.files import read_bytes
from ..data.images import MAX_IMAGE_BYTES, encode_image, image_size, load_image
from ..runtime.errors import UserError
from .losses import Loss, task1_losses
from .marks import Blocks, BoxMark, EdgeMark, box_marks, edge_marks
from .meaning import Miss
from .official import same_answer
from .score import ImageScore

_PICTURE_SIDE = 1_200
_SMALL_FILE_BYTES = 300_000
_BROWSER_FORMATS = {"PNG", "JPEG", "WEBP"}
_BROWSER_MODES = {"1", "L", "P", "RGB"}
# Missed and extra edges are listed already.
_MISS_SUBJECTS = {
    "text": "text",
    "caption": "caption",
    "kind": "kind",
    "gain": "gain",
    "minus": "minus sign",
    "ports": "port",
    "port_names": "port name",
    "solved": "transfer function",
}


class ReportPicture(NamedTuple):
    size: tuple[float, float]
    """Of the original, which the marks' coordinates refer to."""
    url: str = ""
    problem: str = ""


class Fault(NamedTuple):
    kind: str
    """Gives it the colour of its mark."""
    title: str
    text: str
    marks: Sequence[str]
    """The ids of the marks that it highlights."""


@dataclass(frozen=True)
class ReportedDiagram:
    name: str
    score: ImageScore
    picture: ReportPicture
    boxes: list[BoxMark]
    edges: list[EdgeMark]
    losses: list[tuple[Loss, list[str]]]
    """Each with the ids of the marks that it highlights."""
    faults: list[Fault]
    misreadings: list[Fault]
    spots: dict[Box, str]
    """The id of a mark for each box in which something was misread. It shows only when highlighted."""
    wrong_answers: list[tuple[Question, str]]


def build_case(name: str, score: ImageScore, image: Path | None, *, compact: bool) -> ReportedDiagram:
    """A `compact` case has the smallest picture, which takes the most time to make."""
    blocks = Blocks(score)
    boxes = box_marks(score, blocks)
    edges = edge_marks(score, blocks)
    wrong_edges = [mark for mark in edges if mark.kind != "correct"]
    faults = [
        Fault(mark.kind, f"{mark.kind.capitalize()} edge", mark.text, [mark.id, *mark.ends])
        for mark in wrong_edges
    ]
    wires: dict[str, list[str]] = {}
    for mark in wrong_edges:
        for end in mark.ends:
            wires.setdefault(end, []).append(mark.id)
    misses = score.meaning.misses if score.meaning and not score.is_missing else []
    misses = [miss for miss in misses if miss.measure in _MISS_SUBJECTS]
    spots = {miss.component.box: f"s{number}" for number, miss in enumerate(misses) if miss.component}
    return ReportedDiagram(
        name,
        score,
        _picture(image, score.label.size or _extent(boxes), compact),
        boxes,
        edges,
        [(loss, [loss.block, *wires.get(loss.block, [])]) for loss in task1_losses(score)],
        [] if score.is_missing else faults,
        [*_wrong_names(score, blocks), *(_misreading(miss, spots) for miss in misses)],
        spots,
        [(asked, given) for asked, given in score.answers if not same_answer(asked.answer, given)],
    )


def _misreading(miss: Miss, spots: Mapping[Box, str]) -> Fault:
    subject = _MISS_SUBJECTS[miss.measure]
    marks = [spots[miss.component.box]] if miss.component else []
    if not miss.read:
        return Fault("missed", f"Missed {subject}", miss.labelled, marks)
    if not miss.labelled:
        return Fault("extra", f"Extra {subject}", miss.read, marks)
    return Fault("", f"Wrong {subject}", f"{miss.labelled} read as {miss.read}", marks)


def _wrong_names(score: ImageScore, blocks: Blocks) -> Iterator[Fault]:
    for j, is_right in score.names.items():
        if not is_right:
            block = blocks.predicted[j]
            yield Fault(
                "", "Wrong name", f"{block.name} read as {score.prediction.components[j].name}", [block.id]
            )


def _extent(boxes: Sequence[BoxMark]) -> tuple[float, float]:
    width = max((mark.box.x2 for mark in boxes), default=100)
    height = max((mark.box.y2 for mark in boxes), default=100)
    return 1.05 * width, 1.05 * height


def _picture(path: Path | None, size_without: tuple[float, float], compact: bool) -> ReportPicture:
    if path is None:
        return ReportPicture(size_without, problem="The picture was not found.")
    try:
        size = image_size(path)
        content = read_bytes(path, MAX_IMAGE_BYTES)
        form = None if compact else _form_for_browser(content)
        if form is None:
            image = load_image(path)
            image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
            form = "WEBP"
            content = encode_image(image, form, quality=70, method=0)
    except UserError as error:
        return ReportPicture(size_without, problem=str(error))
    return ReportPicture(size, f"data:image/{form.lower()};base64,{base64.b64encode(content).decode()}")


def _form_for_browser(content: bytes) -> str | None:
    """The format of a small file that a browser shows as our loader does, and that need not be decoded."""
    if len(content) > _SMALL_FILE_BYTES:
        return None
    with Image.open(io.BytesIO(content)) as image:
        is_upright = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) == 1
        is_plain = image.mode in _BROWSER_MODES and not image.has_transparency_data
        return image.format if is_upright and is_plain and image.format in _BROWSER_FORMATS else None
