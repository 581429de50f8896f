"""Have a served model write questions, with their reasoning, about labelled diagrams."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..data.diagram import Diagram, Question
from ..data.images import load_image
from ..data.labels import read_diagram
from ..data.order import has_placeholder_names
from ..data.questions import to_question
from ..runtime.errors import UserError
from ..runtime.parallel import map_in_threads
from ..runtime.progress import counted
from ..vlm.served import Chat, Client
from ..vlm.served_model import DEFAULT_VIEW
from .annotate import ImageFate
from .store import LabelStore

_TOKENS_PER_QUESTION = 700


@dataclass(frozen=True)
class QuestionWriter:
    client: Client
    store: LabelStore
    count: int
    language: str = "English"

    def write_all(self, images: Sequence[Path]) -> Iterator[ImageFate]:
        """Each diagram gets questions once, so those that a person has deleted stay deleted."""
        steps = map_in_threads(self._write, images, self.client.endpoint.concurrency)
        return counted(steps, "Writing questions", len(images))

    def _write(self, path: Path) -> ImageFate:
        name = path.stem
        try:
            revision, diagram = self.store.revision(name), read_diagram(self.store.label_path(name))
            if diagram.questions or not diagram.components or self.store.notes(name).questions_written:
                return ImageFate("kept", name)
            image = load_image(path)
        except UserError as error:
            return ImageFate("failed", name, str(error))
        parts = [image.resize(DEFAULT_VIEW.resized(image.size)), self._prompt(diagram)]
        reply = self.client.chat(
            Chat(parts, max_tokens=_TOKENS_PER_QUESTION * self.count, json=True, whole=True)
        )
        try:
            if reply.problem:
                raise UserError(f"{reply.problem} ({reply.detail})")
            questions = _parse(reply.text)[: self.count]
            self.store.replace(name, replace(diagram, questions=questions), revision)
        except UserError as error:
            return ImageFate("failed", name, f"{path}: no questions written: {error}")
        self.store.note(name, questions_written=True)
        short = f"{path}: only {len(questions)} of {self.count} questions were usable"
        return ImageFate("labelled", name, short if len(questions) < self.count else "")

    def _prompt(self, diagram: Diagram) -> str:
        names = [component.name for component in diagram.components]
        wires = "".join(f"{names[edge.source]} -> {names[edge.target]}\n" for edge in diagram.edges)
        useful = diagram.is_wired and not has_placeholder_names(diagram)
        graph = f"These connections were read from it:\n{wires}\n" if useful else ""
        return (
            f"This is a system-level block diagram. {graph}"
            f"Write {self.count} multiple-choice questions in {self.language} about how this system works. "
            "Each must need the diagram and have exactly one right option; the wrong options are likely "
            "mistakes. Vary the letter of the answer. Reply only with JSON of this form:\n"
            '{"questions": [{"question": "...", "options": ["A. ...", "B. ...", "C. ...", "D. ..."], '
            '"reasoning": "numbered steps that lead to the answer", "answer": "the letter"}]}'
        )


def _parse(text: str) -> tuple[Question, ...]:
    """The sound questions of a reply, which may stand in a code fence."""
    try:
        rows = list(json.loads(text[text.find("{") : text.rfind("}") + 1])["questions"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError("the reply is not the JSON that was asked for") from error
    questions = {}
    for row in (row for row in rows if isinstance(row, dict)):
        steps = row.get("reasoning")
        try:
            question = to_question(
                row | {"reasoning": "\n".join(map(str, steps))} if isinstance(steps, list) else row
            )
        except UserError:
            continue
        if question.answer and question.reasoning:
            questions[question.text] = replace(question, author="model")
    if not questions:
        raise UserError("no question in the reply has both reasoning and a valid answer")
    return tuple(questions.values())
