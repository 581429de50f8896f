"""A labelled diagram as instruction samples: a prompt of `prompts.py`, its picture, and the target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image
from pydantic import TypeAdapter

from ..data.diagram import Box, Diagram, Edge, Question
from ..data.images import load_image
from ..data.splits import Example
from . import prompts
from .config import PLAIN_PROMPTS, PromptConfig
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
        return _sample_json().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Sample":
        return _sample_json().validate_json(text)


@cache
def _sample_json() -> TypeAdapter[Sample]:
    return TypeAdapter(Sample)


def diagram_samples(
    example: Example, frame: BoxFrame, config: PromptConfig = PLAIN_PROMPTS, traced: Sequence[Edge] = ()
) -> list[Sample]:
    """All samples of a diagram whose components are in row-major order and have their true names.

    A label that is not wired teaches nothing about wires.
    """
    diagram = example.diagram
    plain = Picture(example.image)
    marked = Picture(example.image, tuple(diagram.boxes)) if config.marks else plain
    graph = diagram if config.graph and diagram.is_wired else None

    def rows() -> Iterator[tuple[int, Picture, Prompt, str]]:
        if names := [component.name for component in diagram.components]:
            yield 0, plain, prompts.listing_prompt(), prompts.listing_target(names)
        for i, part in enumerate(diagram.components):
            prompt = prompts.localization_prompt(part.name, frame)
            yield i, plain, prompt, prompts.localization_target(part.box, frame)
        if diagram.is_wired:
            targets = diagram.all_targets()
            for i, prompt in enumerate(prompts.connection_prompts(diagram.boxes, frame, config, traced)):
                yield i, marked, prompt, prompts.connection_target(targets[i], prompt.suggestion)
        for i, question in enumerate(diagram.questions):
            if question.answer:
                prompt, target = _asked_and_answered(question, graph, config.reason)
                yield (
                    i,
                    plain,
                    prompts.pointing_at_names(prompt, diagram) if config.pointers else prompt,
                    target,
                )

    return [Sample(example.name, *row, frame.format) for row in rows()]


def question_samples(
    name: str, questions: Iterable[Question], reason: bool = True, picture: Picture | None = None
) -> list[Sample]:
    """Samples of questions that come with no labelled graph, and perhaps with no image."""
    return [Sample(name, i, picture, *_asked_and_answered(q, None, reason)) for i, q in enumerate(questions)]


def _asked_and_answered(question: Question, graph: Diagram | None, reason: bool) -> tuple[Prompt, str]:
    """A target with no steps must not answer a prompt that asks for them."""
    with_steps = reason and bool(question.reasoning.strip())
    return prompts.qa_prompt(question, graph, with_steps), prompts.qa_target(question, reason)
