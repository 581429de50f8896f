"""Perception agents: detect, order and name the components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image

from ..data.diagram import Box, Diagram
from ..data.order import in_row_major_order, with_unique_names
from ..detector.infer import Detector
from ..documents.photographs import is_photograph
from ..reader import Reader, read_names
from ..runtime.parallel import map_in_threads
from ..tasks.answers import Unparsable, parse_end_to_end, parse_listing
from ..tasks.prompts import Prompt, end_to_end_prompt
from ..vlm.interface import Model, Query
from .answer_log import AnswerLog
from .reasoning import TracerReasoning

Namer = Callable[[Image.Image, Sequence[Box], AnswerLog], list[str]]

# It gives no example of a type, as a small model would answer with that.
_NAME_PROMPT = Prompt(
    "listing",
    "",
    "What text is written on the block in the middle of this picture? If there is none, give its caption or "
    "the type of the symbol. Reply with that alone.",
)
_MAX_NAME_LENGTH = 80


@dataclass
class DetectorPerception:
    weights: Path | None = None
    namer: Namer | None = None
    """None leaves the placeholders C1, C2, ..."""
    threads: int | None = None

    @cached_property
    def detector(self) -> Detector:
        return Detector(self.weights, self.threads)

    def perceive(self, image: Image.Image, log: AnswerLog) -> Diagram:
        if is_photograph(image):
            return Diagram()
        diagram = in_row_major_order(Diagram(tuple(self.detector.detect(image))))
        return with_unique_names(diagram, self.namer(image, diagram.boxes, log) if self.namer else None)


@dataclass(frozen=True)
class EndToEndPerception:
    """The paper's first baseline: the model gives components, boxes and edges in one answer."""

    model: Model
    max_new_tokens: int = 4096

    def perceive(self, image: Image.Image, log: AnswerLog) -> Diagram:
        frame = self.model.view.frame(image.size)
        [[text]] = self.model.answer(image, [Query(end_to_end_prompt(frame), self.max_new_tokens)])
        diagram = log.read(text, lambda text: parse_end_to_end(text, frame), "connection", None)
        return in_row_major_order(diagram or Diagram())


@dataclass
class BuiltInReading:
    tracing: TracerReasoning
    names: bool = True
    """Whether components are named after what is read."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.tracing.tracer)

    def read(self, image: Image.Image, diagram: Diagram, rename: bool) -> Diagram:
        read = self.reader.read(image, diagram.components)
        return (
            read if rename and self.names else with_unique_names(read, [c.name for c in diagram.components])
        )


@dataclass(frozen=True)
class OcrNamer:
    threads: int | None = None

    def __call__(self, image: Image.Image, boxes: Sequence[Box], log: AnswerLog) -> list[str]:
        return read_names(image, boxes, self.threads)


@dataclass(frozen=True)
class VlmNamer:
    """Shows the model a crop of each component. Where its answer is unusable, OCR gives the name."""

    model: Model
    at_once: int = 1
    """How many crops to ask about together. Only a served model takes more than one."""

    def __call__(self, image: Image.Image, boxes: Sequence[Box], log: AnswerLog) -> list[str]:
        def ask(box: Box) -> str:
            return self.model.answer(_with_surroundings(image, box), [Query(_NAME_PROMPT, 48)])[0][0]

        texts = map_in_threads(ask, boxes, self.at_once)
        names = [log.read(text, _parse_name, "name", index) or "" for index, text in enumerate(texts)]
        spares = names if all(names) else read_names(image, boxes)
        return [name or spare for name, spare in zip(names, spares, strict=True)]


def _with_surroundings(image: Image.Image, box: Box) -> Image.Image:
    margin = max(0.5 * min(box.width, box.height), 16)
    return image.crop(box.grown(margin).clipped(*image.size))


def _parse_name(text: str) -> str:
    name = " ".join(parse_listing(text)).strip('"*`').removesuffix(".")
    if not 0 < len(name) <= _MAX_NAME_LENGTH or not name.isprintable():
        raise Unparsable("not a short name")
    return name
