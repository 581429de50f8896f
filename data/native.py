"""Our own JSON, which holds everything in a `Diagram`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from ..runtime.atomic import write_json
from ..runtime.errors import UserError
from ..runtime.versions import refuse_newer
from .checks import check_ends, checked_box, find_name, index_names
from .contest import Name, QuestionRow, question_row
from .diagram import Author, Box, Component, ComponentKind, Diagram, Direction, Edge, Group, Port, Question
from .order import unique_names
from .schema import MAX_COMPONENTS, Coordinate, Corners, Record

VERSION = 2
_THINNEST = 0.1  # pixels

_SIGNS = {"1": 1, "+1": 1, "1.0": 1, "+": 1, "-1": -1, "-1.0": -1, "-": -1}
_ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())

Confidence = Annotated[float, Field(ge=0, le=1)]
AuthorMark = Annotated[Author, _ANY_CASE]
Sign = Annotated[Literal[1, -1], BeforeValidator(lambda sign: _SIGNS.get(str(sign).strip(), sign))]
Route = tuple[tuple[Coordinate, Coordinate], ...]


class ComponentRecord(Record):
    name: Name
    box: Corners
    inputs: list[Name] | None = None
    outputs: list[Name] | None = None
    confidence: Confidence | None = None
    author: AuthorMark | None = None
    unanswered: bool = False
    kind: Annotated[ComponentKind, _ANY_CASE] | None = None
    text: Name = ""
    caption: Name = ""
    gain: Name = ""
    text_confidence: Confidence | None = None
    group: Name = ""
    kind_confidence: Confidence | None = None

    def to_component(self, size: tuple[int, int] | None, field: str) -> Component:
        box = checked_box(self.box, size, f"{field}.box")
        return Component(box=box, **self.model_dump(exclude={"box", "inputs", "outputs"}))


class EdgeRecord(Record):
    source: Name
    target: Name
    confidence: Confidence | None = None
    route: Route = ()
    author: AuthorMark | None = None
    sign: Sign = 1
    label: Name = ""
    sign_confidence: Confidence | None = None

    def to_edge(self, index: Mapping[str, int], field: str) -> Edge:
        source = find_name(index, self.source, f"{field}.source")
        target = find_name(index, self.target, f"{field}.target")
        check_ends(source, target, field)
        return Edge(source, target, **self.model_dump(exclude={"source", "target"}))


class PortRecord(Record):
    name: Name = ""
    direction: Annotated[Direction, _ANY_CASE]
    component: Name
    sign: Sign = 1
    confidence: Confidence | None = None
    sign_confidence: Confidence | None = None
    route: Route = ()
    author: AuthorMark | None = None

    def to_port(self, index: Mapping[str, int], field: str) -> Port:
        component = find_name(index, self.component, f"{field}.component")
        return Port(component=component, **self.model_dump(exclude={"component"}))


class GroupRecord(Record):
    name: Name = ""
    box: Corners


class QuestionRecord(QuestionRow):
    author: AuthorMark | None = None

    def to_question(self) -> Question:
        return replace(super().to_question(), author=self.author)


class NativeFile(Record):
    format: Annotated[Literal["diagramnet"], _ANY_CASE]
    version: PositiveInt
    size: tuple[PositiveInt, PositiveInt] | None = None
    components: list[ComponentRecord] = Field(max_length=MAX_COMPONENTS)
    edges: list[EdgeRecord]
    ports: list[PortRecord] = Field(default_factory=list)
    groups: list[GroupRecord] = Field(default_factory=list)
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
        edges = [record.to_edge(index, f"edges[{i}]") for i, record in enumerate(self.edges)]
        if self.version == 1:
            edges = _without_repeats(edges)
        self._check_neighbours(_neighbours(list(index), edges))
        ports = tuple(record.to_port(index, f"ports[{i}]") for i, record in enumerate(self.ports))
        groups = tuple(
            Group(record.name, checked_box(record.box, size, f"groups[{i}].box"))
            for i, record in enumerate(self.groups)
        )
        questions = tuple(record.to_question() for record in self.questions)
        return Diagram(components, tuple(edges), questions, size, ports, groups)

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
    neighbours = _neighbours(names, edges)
    return {
        "format": "diagramnet",
        "version": VERSION,
        "size": [int(side) for side in diagram.size] if diagram.size else None,
        "components": [
            {
                "name": name,
                "box": _corners(component.box, diagram.size),
                **sides,
                **_component_fields(component),
            }
            for name, component, sides in zip(names, diagram.components, neighbours, strict=True)
        ],
        "edges": [
            {"source": names[edge.source], "target": names[edge.target]}
            | _present(label=edge.label)
            | _wire_fields(edge)
            for edge in edges
        ],
        "ports": [
            {"name": port.name, "direction": port.direction, "component": names[port.component], "sign": 1}
            | _wire_fields(port)
            for port in diagram.ports
        ],
        "groups": [
            {"name": group.name, "box": _corners(group.box, diagram.size)} for group in diagram.groups
        ],
        "questions": [_question_record(question) for question in diagram.questions],
    }


def write_native(path: Path, diagram: Diagram) -> None:
    write_json(path, to_native(diagram))


def _without_repeats(edges: Iterable[Edge]) -> list[Edge]:
    """Version 1 has no parallel wires: an edge listed twice is one edge."""
    first: dict[tuple[int, int], Edge] = {}
    for edge in edges:
        first.setdefault((edge.source, edge.target), edge)
    return list(first.values())


def _neighbours(names: list[str], edges: Iterable[Edge]) -> list[dict[str, list[str]]]:
    neighbours: list[dict[str, list[str]]] = [{"inputs": [], "outputs": []} for _ in names]
    for source, target in sorted({(edge.source, edge.target) for edge in edges}):
        neighbours[source]["outputs"].append(names[target])
        neighbours[target]["inputs"].append(names[source])
    return neighbours


def _corners(box: Box, size: tuple[int, int] | None) -> list[float]:
    """A model's box can leave the image or be a mere point, and the file must still be readable."""
    x1, y1, x2, y2 = box
    if size:
        width, height = size
        x1, y1 = min(max(x1, 0), width - _THINNEST), min(max(y1, 0), height - _THINNEST)
        x2, y2 = min(x2, width), min(y2, height)
    return _pixels([x1, y1, max(x2, x1 + _THINNEST), max(y2, y1 + _THINNEST)])


def _pixels(coordinates: Iterable[float]) -> list[float]:
    rounded = (round(float(coordinate), 2) for coordinate in coordinates)
    return [int(value) if value.is_integer() else value for value in rounded]


def _component_fields(component: Component) -> dict[str, Any]:
    return _present(
        kind=component.kind,
        text=component.text,
        caption=component.caption,
        gain=component.gain,
        group=component.group,
        confidence=_rounded(component.confidence),
        kind_confidence=_rounded(component.kind_confidence),
        text_confidence=_rounded(component.text_confidence),
        author=component.author,
        unanswered=component.unanswered or None,
    )


def _wire_fields(wire: Edge | Port) -> dict[str, Any]:
    return _present(
        sign=-1 if wire.sign < 0 else None,
        confidence=_rounded(wire.confidence),
        sign_confidence=_rounded(wire.sign_confidence),
        author=wire.author,
        route=[_pixels(point) for point in wire.route] or None,
    )


def _rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(float(confidence), 4)


def _present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "")}


def _question_record(question: Question) -> dict[str, Any]:
    return question_row(question) | _present(reasoning=question.reasoning, author=question.author)
