"""Our own JSON, which holds everything in a `Diagram`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from ..runtime.atomic import write_json
from ..runtime.errors import UserError
from ..runtime.versions import refuse_newer
from .checks import check_ends, checked_box, find_name, index_names
from .contest import Name, QuestionRow, question_row
from .diagram import Author, Box, Component, Diagram, Edge, Question
from .order import unique_names
from .schema import MAX_COMPONENTS, Coordinate, Corners, Record

VERSION = 1
_THINNEST = 0.1  # pixels

Confidence = Annotated[float, Field(ge=0, le=1)]
AuthorMark = Annotated[Author, BeforeValidator(lambda mark: str(mark).strip().lower())]


class ComponentRecord(Record):
    name: Name
    box: Corners
    inputs: list[Name] | None = None
    outputs: list[Name] | None = None
    confidence: Confidence | None = None
    author: AuthorMark | None = None
    unanswered: bool = False

    def to_component(self, size: tuple[int, int] | None, field: str) -> Component:
        box = checked_box(self.box, size, f"{field}.box")
        return Component(self.name, box, self.confidence, self.author, self.unanswered)


class EdgeRecord(Record):
    source: Name
    target: Name
    confidence: Confidence | None = None
    route: tuple[tuple[Coordinate, Coordinate], ...] = ()
    author: AuthorMark | None = None


class QuestionRecord(QuestionRow):
    author: AuthorMark | None = None

    def to_question(self) -> Question:
        return replace(super().to_question(), author=self.author)


class NativeFile(Record):
    format: Annotated[Literal["diagramnet"], BeforeValidator(lambda name: str(name).strip().lower())]
    version: PositiveInt
    size: tuple[PositiveInt, PositiveInt] | None = None
    components: list[ComponentRecord] = Field(max_length=MAX_COMPONENTS)
    edges: list[EdgeRecord]
    questions: list[QuestionRecord] = Field(default_factory=list)

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        return refuse_newer(version, VERSION)

    def to_diagram(self, size: tuple[int, int] | None = None) -> Diagram:
        """The file as a checked label of an image of `size`."""
        if size and self.size and size != self.size:
            raise UserError("size: made for a {}×{} image, but this one is {}×{}".format(*self.size, *size))
        size = size or self.size
        index = index_names([record.name for record in self.components], "components[{}].name")
        components = tuple(c.to_component(size, f"components[{i}]") for i, c in enumerate(self.components))
        edges: dict[tuple[int, int], Edge] = {}
        for i, record in enumerate(self.edges):
            source = find_name(index, record.source, f"edges[{i}].source")
            target = find_name(index, record.target, f"edges[{i}].target")
            check_ends(source, target, f"edges[{i}]")
            edge = Edge(source, target, record.confidence, record.route, record.author)
            edges.setdefault((source, target), edge)
        self._check_neighbours(_neighbours(list(index), edges))
        questions = tuple(record.to_question() for record in self.questions)
        return Diagram(components, tuple(edges.values()), questions, size)

    def _check_neighbours(self, neighbours: list[dict[str, list[str]]]) -> None:
        """The lists only repeat `edges`, so an edit to them alone would be lost without a word."""
        for i, (record, sides) in enumerate(zip(self.components, neighbours, strict=True)):
            for side, listed in (("inputs", record.inputs), ("outputs", record.outputs)):
                if listed is not None and set(listed) != set(sides[side]):
                    raise UserError(
                        f"components[{i}].{side}: `edges` gives {sides[side]}; make them agree, "
                        "or delete this list"
                    )


def to_native(diagram: Diagram) -> dict[str, Any]:
    """Coordinates are kept to a hundredth of a pixel, and confidences to four places."""
    names = unique_names([component.name for component in diagram.components])
    edges = [edge for edge in diagram.edges if edge.source != edge.target]
    neighbours = _neighbours(names, {(edge.source, edge.target) for edge in edges})
    return {
        "format": "diagramnet",
        "version": VERSION,
        "size": [int(side) for side in diagram.size] if diagram.size else None,
        "components": [
            {"name": name, "box": _pixels(_within(component.box, diagram.size)), **sides, **_marks(component)}
            | ({"unanswered": True} if component.unanswered else {})
            for name, component, sides in zip(names, diagram.components, neighbours, strict=True)
        ],
        "edges": [
            {"source": names[edge.source], "target": names[edge.target], **_marks(edge)}
            | ({"route": [_pixels(point) for point in edge.route]} if edge.route else {})
            for edge in edges
        ],
        "questions": [_question_record(question) for question in diagram.questions],
    }


def write_native(path: Path, diagram: Diagram) -> None:
    write_json(path, to_native(diagram))


def _neighbours(names: list[str], ends: Iterable[tuple[int, int]]) -> list[dict[str, list[str]]]:
    neighbours: list[dict[str, list[str]]] = [{"inputs": [], "outputs": []} for _ in names]
    for source, target in sorted(ends):
        neighbours[source]["outputs"].append(names[target])
        neighbours[target]["inputs"].append(names[source])
    return neighbours


def _within(box: Box, size: tuple[int, int] | None) -> Box:
    """A model's box can leave the image or be a mere point, and the file must still be readable."""
    x1, y1, x2, y2 = box
    if size:
        width, height = size
        x1, y1 = min(max(x1, 0), width - _THINNEST), min(max(y1, 0), height - _THINNEST)
        x2, y2 = min(x2, width), min(y2, height)
    return Box(x1, y1, max(x2, x1 + _THINNEST), max(y2, y1 + _THINNEST))


def _pixels(coordinates: Iterable[float]) -> list[float]:
    rounded = (round(float(coordinate), 2) for coordinate in coordinates)
    return [int(value) if value.is_integer() else value for value in rounded]


def _marks(item: Component | Edge) -> dict[str, Any]:
    confidence = None if item.confidence is None else round(float(item.confidence), 4)
    marks = {"confidence": confidence, "author": item.author}
    return {key: value for key, value in marks.items() if value is not None}


def _question_record(question: Question) -> dict[str, Any]:
    notes = {"reasoning": question.reasoning, "author": question.author}
    return question_row(question) | {key: value for key, value in notes.items() if value}
