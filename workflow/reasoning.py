"""Reasoning agents: which component feeds which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from PIL import Image

from ..data.diagram import Diagram, Edge
from ..export.wires import DOUBTFUL_BELOW
from ..tasks.answers import parse_connection, parse_whole_graph
from ..tasks.config import PromptConfig
from ..tasks.marks import draw_marks
from ..tasks.prompts import connection_prompts, whole_graph_prompt
from ..tracer.infer import Tracer
from ..vlm.interface import Model, Query
from .answer_log import AnswerLog


@dataclass
class TracerReasoning:
    weights: Path | None = None
    threads: int | None = None

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.weights, self.threads)

    def connect(self, image: Image.Image, diagram: Diagram, log: AnswerLog) -> Sequence[Edge]:
        return self.tracer.trace(image, diagram.boxes)


@dataclass(frozen=True)
class VlmReasoning:
    """One Connection question for each component, all in one call so that they share the image."""

    model: Model
    prompts: PromptConfig
    tracing: TracerReasoning

    def connect(self, image: Image.Image, diagram: Diagram, log: AnswerLog) -> Sequence[Edge]:
        outputs = self.outputs(image, diagram, range(len(diagram.components)), log)
        return [Edge(source, target) for source, targets in outputs.items() for target in targets]

    def outputs(
        self, image: Image.Image, diagram: Diagram, sources: Iterable[int], log: AnswerLog
    ) -> dict[int, list[int]]:
        """The targets of those `sources` for which the model gave a usable answer."""
        traced = self.tracing.tracer.candidates(image, diagram.boxes) if self.prompts.candidates else ()
        every = connection_prompts(diagram.boxes, self.model.view.frame(image.size), self.prompts, traced)
        prompts = {source: every[source] for source in sources}
        queries = [Query(prompt, _list_tokens(diagram)) for prompt in prompts.values()]
        answers = self.model.answer(_shown(image, diagram, self.prompts.marks), queries, adapter="connection")
        parsed = {
            source: log.read(text, partial(parse_connection, prompt=prompt), "connection", source)
            for (source, prompt), [text] in zip(prompts.items(), answers, strict=True)
        }
        return {source: targets for source, targets in parsed.items() if targets is not None}


@dataclass(frozen=True)
class HybridReasoning:
    """The tracer's edges, with those that it is unsure of decided by the model."""

    asking: VlmReasoning
    unsure: tuple[float, float] = (1 - DOUBTFUL_BELOW, DOUBTFUL_BELOW)

    def connect(self, image: Image.Image, diagram: Diagram, log: AnswerLog) -> Sequence[Edge]:
        candidates = self.asking.tracing.tracer.candidates(image, diagram.boxes)
        low, high = self.unsure
        doubtful = {edge for edge in candidates if low < (edge.confidence or 0) < high}
        sources = sorted({edge.source for edge in doubtful})
        outputs = self.asking.outputs(image, diagram, sources, log) if sources else {}

        def holds(edge: Edge) -> bool:
            if edge in doubtful and edge.source in outputs:
                return edge.target in outputs[edge.source]
            return (edge.confidence or 0) >= 0.5

        return [edge for edge in candidates if holds(edge)]


@dataclass(frozen=True)
class OnePassReasoning:
    """The paper's second baseline: given the boxes, the model gives the whole graph in one answer."""

    model: Model
    marks: bool = False

    def connect(self, image: Image.Image, diagram: Diagram, log: AnswerLog) -> Sequence[Edge]:
        count = len(diagram.components)
        query = Query(whole_graph_prompt(diagram.boxes, self.model.view.frame(image.size)), 32 + 24 * count)
        [[text]] = self.model.answer(_shown(image, diagram, self.marks), [query])
        return log.read(text, partial(parse_whole_graph, count=count), "connection", None) or []


def _shown(image: Image.Image, diagram: Diagram, marks: bool) -> Image.Image:
    return draw_marks(image, diagram.boxes) if marks else image


def _list_tokens(diagram: Diagram) -> int:
    """Room to list every component, so that no valid answer is cut short and read as a shorter one."""
    return 16 + 4 * len(diagram.components)
