"""The paper's Algorithm 1. An agent is any object with the one method that its protocol names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from PIL import Image

from ..data.contrast import sharing_light_paper
from ..data.diagram import Component, Diagram, Edge, Question
from ..data.images import ImageSource, load_image
from ..data.order import in_row_major_order, with_unique_names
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
    """None keeps the edges that Perception found, as in the end-to-end baseline."""
    knowledge: Knowledge | None = None
    """None leaves the answers empty."""
    model: Model | None = None
    """The vision-language model that the agents share, if any."""

    def run(
        self,
        image: ImageSource,
        questions: Sequence[Question] = (),
        components: Sequence[Component] | None = None,
    ) -> Result:
        """With `components`, Perception is skipped."""
        image = load_image(image)
        with sharing_light_paper(image):
            return self._read(image, questions, components)

    def _read(
        self, image: Image.Image, questions: Sequence[Question], components: Sequence[Component] | None
    ) -> Result:
        log = AnswerLog()
        if components is None:
            diagram = self.perception.perceive(image, log)
        else:
            diagram = in_row_major_order(Diagram(tuple(components)))
        # Questions may come from a label file, whose answers must not pass for ours.
        blank = tuple(Question(question.kind, question.text, question.options) for question in questions)
        diagram = replace(with_unique_names(diagram), questions=blank, size=image.size)
        if self.reasoning and len(diagram.components) > 1:
            edges = sorted(self.reasoning.connect(image, diagram, log), key=lambda e: (e.source, e.target))
            diagram = replace(diagram, edges=tuple(edges))
        gaps = Result(diagram, tuple(log.problems)).unanswered
        marked = (replace(c, unanswered=bool(gaps & {i, None})) for i, c in enumerate(diagram.components))
        diagram = replace(diagram, components=tuple(marked))
        if self.knowledge and blank:
            # A graph with gaps would tell the model that those components drive nothing.
            known = Diagram(questions=blank) if gaps else diagram
            diagram = replace(diagram, questions=tuple(self.knowledge.answer(image, known, log)))
        return Result(diagram, tuple(log.problems), log.asked)
