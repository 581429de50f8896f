"""The JSON of the 2025 EDA Elite Challenge: `task1` holds components and `task2` questions."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from ..runtime.errors import UserError
from .checks import check_ends, checked_box, find_name, index_names
from .diagram import Box, Component, Diagram, Edge, Question, QuestionKind
from .order import unique_names
from .schema import MAX_COMPONENTS, Corners, Record
from .tables import keyword

Name = Annotated[str, StringConstraints(strip_whitespace=True)]


def _question_kind(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return keyword(value).replace("single_choice", "multiple_choice")


class Counts(Record):
    input: int
    output: int


class Neighbours(Record):
    input: list[Name] = Field(default_factory=list)
    output: list[Name]


class ContestRow(Record):
    name: Name = Field(alias="Component")
    box: Corners = Field(alias="Pos")
    counts: Counts = Field(alias="I_O")
    neighbours: Neighbours = Field(alias="Connection")


class QuestionRow(Record):
    type: Annotated[QuestionKind, BeforeValidator(_question_kind)] | None = None
    question: str
    options: tuple[str, ...] = ()
    answer: str = ""
    reasoning: str = ""

    @field_validator("options", mode="before")
    @classmethod
    def _lettered(cls, options: Any) -> Any:
        if isinstance(options, dict):
            return [f"{letter}. {text}" for letter, text in options.items()]
        return options

    def to_question(self) -> Question:
        kind = self.type or ("multiple_choice" if self.options else "fill_in_the_blank")
        return Question(kind, self.question, self.options, self.answer, self.reasoning)


class ContestFile(Record):
    """A file as it was written. The official score needs what a `Diagram` cannot hold: neighbours that
    repeat or do not exist, and counts that disagree with their lists."""

    task1: list[ContestRow] = Field(default_factory=list, max_length=MAX_COMPONENTS)
    task2: list[QuestionRow] = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not self.model_fields_set:
            raise ValueError('neither "task1" nor "task2" is there')
        return self

    def to_diagram(self, size: tuple[int, int] | None = None) -> Diagram:
        """The file as a checked label of an image of `size`. An edge may be listed at either of its ends."""
        if size and "task1" not in self.model_fields_set:
            raise UserError('task1: missing; write "task1": [] if the picture has no components')
        index = index_names([row.name for row in self.task1], "task1[{}].Component")
        components = []
        ends = set()
        for i, row in enumerate(self.task1):
            components.append(Component(row.name, checked_box(row.box, size, f"task1[{i}].Pos")))
            for side, names in (("input", row.neighbours.input), ("output", row.neighbours.output)):
                field = f"task1[{i}].Connection.{side}"
                for name in names:
                    other = find_name(index, name, field)
                    check_ends(i, other, field)
                    ends.add((i, other) if side == "output" else (other, i))
        edges = tuple(Edge(*pair) for pair in sorted(ends))
        return Diagram(tuple(components), edges, tuple(row.to_question() for row in self.task2), size)


def to_contest(diagram: Diagram) -> dict[str, Any]:
    """The diagram as the contest's labels would have it: whole pixels, and outputs only.

    The labels leave inputs empty, so true inputs would be scored as mistakes.
    """
    names = unique_names([component.name for component in diagram.components])
    outputs: list[list[str]] = [[] for _ in names]
    for source, target in sorted({(edge.source, edge.target) for edge in diagram.edges}):
        if source != target:
            outputs[source].append(names[target])
    rows = [
        {
            "Component": name,
            "Pos": whole_pixels(box),
            "I_O": {"input": 0, "output": len(targets)},
            "Connection": {"input": [], "output": targets},
        }
        for name, box, targets in zip(names, diagram.boxes, outputs, strict=True)
    ]
    return {"task1": rows, "task2": [question_row(question) for question in diagram.questions]}


def whole_pixels(box: Box) -> list[int]:
    x1, y1, x2, y2 = (round(float(corner)) for corner in box)
    return [x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)]


def question_row(question: Question) -> dict[str, Any]:
    options = {"options": list(question.options)} if question.options else {}
    return {"type": question.kind, "question": question.text, **options, "answer": question.answer}
