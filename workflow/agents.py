"""The paper's Algorithm 1. An agent is any object with the one method that its protocol names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from PIL import Image

from ..data.contrast import sharing_light_paper
from ..data.diagram import Component, Diagram, Edge, Question
from ..data.images import ImageSource, load_image
from ..data.order import in_row_major_order, with_unique_names
from ..runtime.memory import release_memory
from ..vlm.interface import Model
from .answer_log import AnswerLog, Problem


class Perception(Protocol):
    def perceive(self, image: Image.Image, log: AnswerLog) -> Diagram:
        """The named components, in row-major order."""
        ...


class Reasoning(Protocol):
    def connect(self, image: Image.Image, diagram: Diagram, log: AnswerLog) -> Sequence[Edge]:
        """The edges between the diagram's components, of which there are at least two."""
        ...


class ReadingAgent(Protocol):
    def read(self, image: Image.Image, diagram: Diagram, rename: bool) -> Diagram:
        """The diagram with what it says, and with the edges that the tracer finds."""
        ...


class Knowledge(Protocol):
    def answer(self, image: Image.Image | None, diagram: Diagram, log: AnswerLog) -> Sequence[Question]:
        """The diagram's questions with their answers, which stay empty where there is none."""
        ...


@dataclass(frozen=True, slots=True)
class Result:
    diagram: Diagram
    problems: tuple[Problem, ...] = ()
    asked: int = 0
    """How many answers a vision-language model gave, usable or not."""

    @property
    def unanswered(self) -> set[int | None]:
        """The components whose outputs a model failed to give; None stands for the whole diagram."""
        return {problem.index for problem in self.problems if problem.task == "connection"}


@dataclass(frozen=True)
class Workflow:
    perception: Perception
    reasoning: Reasoning | None
    """None keeps the edges that Perception found, or that Reading traced."""
    knowledge: Knowledge | None = None
    """None leaves the answers empty."""
    model: Model | None = None
    """The vision-language model that the agents share, if any."""
    reading: ReadingAgent | None = None
    """None leaves texts, kinds, signs and ports out."""

    def run(
        self,
        image: ImageSource,
        questions: Sequence[Question] = (),
        components: Sequence[Component] | None = None,
    ) -> Result:
        """With `components`, Perception is skipped, and they keep their names."""
        image = load_image(image)
        with sharing_light_paper(image):
            result = self._read(image, components)
        result = self.answer(image, result, questions)
        release_memory()
        return result

    def answer(self, image: Image.Image | None, result: Result, questions: Sequence[Question]) -> Result:
        """Answers questions about a diagram that has been read already."""
        # Questions may come from a label file, whose answers must not pass for ours.
        blank = tuple(Question(question.kind, question.text, question.options) for question in questions)
        diagram = replace(result.diagram, questions=blank)
        log = AnswerLog()
        if self.knowledge and blank:
            # A graph with gaps would tell the model that those components drive nothing.
            known = Diagram(questions=blank) if result.unanswered else diagram
            diagram = replace(diagram, questions=tuple(self.knowledge.answer(image, known, log)))
        return Result(diagram, (*result.problems, *log.problems), result.asked + log.asked)

    def _read(self, image: Image.Image, components: Sequence[Component] | None) -> Result:
        log = AnswerLog()
        if components is None:
            diagram = self.perception.perceive(image, log)
        else:
            diagram = in_row_major_order(Diagram(tuple(components)))
        if self.reading and diagram.components:
            diagram = self.reading.read(image, diagram, rename=components is None)
        diagram = replace(with_unique_names(diagram), size=image.size)
        if self.reasoning and len(diagram.components) > 1:
            edges = sorted(self.reasoning.connect(image, diagram, log), key=lambda e: (e.source, e.target))
            diagram = replace(diagram, edges=_as_read(edges, diagram) if self.reading else tuple(edges))
        gaps = Result(diagram, tuple(log.problems)).unanswered
        marked = (replace(c, unanswered=bool(gaps & {i, None})) for i, c in enumerate(diagram.components))
        return Result(replace(diagram, components=tuple(marked)), tuple(log.problems), log.asked)


def _as_read(edges: Sequence[Edge], diagram: Diagram) -> tuple[Edge, ...]:
    """A model's edges, with the signs and names that were read off the same wires."""
    traced = {(edge.source, edge.target): edge for edge in diagram.edges}
    read = []
    for edge in edges:
        if twin := traced.get((edge.source, edge.target)):
            edge = replace(edge, sign=twin.sign, label=twin.label, sign_confidence=twin.sign_confidence)
        elif diagram.components[edge.target].kind == "sum":
            edge = replace(edge, sign_confidence=0.5)  # Nobody looked for its sign.
        read.append(edge)
    return tuple(read)
