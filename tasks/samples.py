"""A labelled diagram as instruction samples: a prompt of `prompts.py`, its picture, and the target."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from PIL import Image

from ..data.diagram import Box, Question
from ..data.images import load_image
from ..data.splits import Example
from . import prompts
from .frame import BoxFormat, BoxFrame
from .marks import draw_marks
from .prompts import Prompt, Task


@dataclass(frozen=True, slots=True)
class Picture:
    """The root of a tree of samples. The same file with marks drawn on it is another root."""

    path: Path
    marks: tuple[Box, ...] = ()

    def load(self) -> Image.Image:
        image = load_image(self.path)
        return draw_marks(image, self.marks) if self.marks else image


@dataclass(frozen=True, slots=True)
class Sample:
    diagram: str
    """Unique in a run, over all its sources."""
    index: int
    """Of the component or question asked about; 0 for Listing."""
    picture: Picture | None
    prompt: Prompt
    target: str
    box_format: BoxFormat = "normalized"

    @property
    def task(self) -> Task:
        return self.prompt.task

    @property
    def id(self) -> str:
        return f"{self.diagram}/{self.task}/{self.index}"

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, default=str)

    @staticmethod
    def from_json(text: str) -> "Sample":
        row = json.loads(text)
        if picture := row["picture"]:
            row["picture"] = Picture(Path(picture["path"]), tuple(Box(*box) for box in picture["marks"]))
        row["prompt"] = Prompt(**row["prompt"] | {"choices": tuple(row["prompt"]["choices"])})
        return Sample(**row)


def diagram_samples(
    example: Example,
    frame: BoxFrame,
    *,
    marks: bool = False,
    neighbours: bool = False,
    graph: bool = True,
    reason: bool = True,
) -> list[Sample]:
    """All samples of a diagram whose components are in row-major order and have their true names.

    `marks` numbers the boxes on Connection's picture, and `graph` gives questions the labelled wires. A label
    that is not wired teaches nothing about wires.
    """
    diagram, plain = example.diagram, Picture(example.image)
    wired = diagram if diagram.is_wired else None
    marked = Picture(example.image, tuple(diagram.boxes)) if marks else plain

    def rows() -> Iterator[tuple[int, Picture, Prompt, str]]:
        if diagram.components:
            yield (
                0,
                plain,
                prompts.listing_prompt(),
                prompts.listing_target(c.name for c in diagram.components),
            )
        for i, part in enumerate(diagram.components):
            prompt = prompts.localization_prompt(part.name, frame)
            yield i, plain, prompt, prompts.localization_target(part.box, frame)
        for i, prompt in enumerate(
            prompts.connection_prompts(diagram.boxes, frame, neighbours) if wired else ()
        ):
            yield i, marked, prompt, prompts.connection_target(diagram.targets(i))
        for i, question in enumerate(diagram.questions):
            if question.answer:
                prompt = prompts.qa_prompt(question, wired if graph else None, _reasons(question, reason))
                yield i, plain, prompt, prompts.qa_target(question, reason)

    return [Sample(example.name, *row, frame.format) for row in rows()]


def question_samples(
    name: str, questions: Iterable[Question], reason: bool = True, picture: Picture | None = None
) -> list[Sample]:
    """Samples of questions that come with no labelled graph, and perhaps with no image."""
    return [
        Sample(
            name, i, picture, prompts.qa_prompt(q, None, _reasons(q, reason)), prompts.qa_target(q, reason)
        )
        for i, q in enumerate(questions)
    ]


def _reasons(question: Question, wanted: bool) -> bool:
    """A target with no steps must not answer a prompt that asks for them."""
    return wanted and bool(question.reasoning.strip())
