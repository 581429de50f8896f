"""The one definition of each task's prompt and target. `answers.py` reads the targets back.

A prompt is `shared + own`. Prompts with the same image and `shared` text are branches of one tree, so a
model encodes that much only once. Models see components numbered from 1; the code counts from 0.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Literal, NamedTuple, get_args

from ..analysis.description import describe
from ..data.diagram import Box, Diagram, Edge, Question
from ..data.geometry import nearest_on_each_side
from .config import PLAIN_PROMPTS, PromptConfig
from .frame import BoxFrame

Task = Literal["listing", "localization", "connection", "qa"]
TASKS: tuple[Task, ...] = get_args(Task)

NO_OUTPUTS = "0"
CONFIRMED = "ok"
"""The answer that accepts the tracer's wires. Copying them out would only add slips."""
ANSWER_MARK = "Answer:"
STOP = ""
_WHOLE_ANSWERS = (NO_OUTPUTS, CONFIRMED)


class Pointer(NamedTuple):
    """Text that stands at a place in the picture, given as shares of its width and height."""

    text: str
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Prompt:
    task: Task
    shared: str
    own: str
    choices: tuple[str, ...] = ()
    """What a valid answer is made of: the numbers of the other components, or the options' letters."""
    opening: str = ""
    """What a valid answer starts with."""
    pointers: tuple[Pointer, ...] = ()
    """They come between `shared` and `own`. All that follows, the answer too, stays at the last one."""
    suggestion: str | None = None
    """The answer that the tracer's wires amount to, if the prompt lists them."""

    @property
    def text(self) -> str:
        return self.shared + "".join(pointer.text for pointer in self.pointers) + self.own

    def continuations(self, written: str) -> list[str] | None:
        """For constrained decoding: the texts that may follow `written`, or None if anything may.

        `STOP` among them means that the answer may end here. A decoder allows each text's first token.
        """
        if len(written) < len(self.opening):
            return [self.opening[len(written) :]]
        if not self.choices:
            return None
        if self.task == "connection":
            *named, last = written.split(",")
            unused = [choice for choice in self.choices if choice not in named]
            if named:
                unused = [choice for choice in unused if choice not in _WHOLE_ANSWERS]
            numbers = [choice for choice in unused if choice not in _WHOLE_ANSWERS]
            more = last in numbers and len(numbers) > 1
            return _endings(last, unused) + ([","] if more else [])
        _, mark, letter = written.partition(ANSWER_MARK)
        return _endings(letter, [f" {choice}" for choice in self.choices]) or [STOP] if mark else None


def _endings(start: str, words: Iterable[str]) -> list[str]:
    return [word.removeprefix(start) for word in words if word.startswith(start)]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def listing_prompt() -> Prompt:
    return Prompt("listing", "", "List the components row by row, one name per line.")


def listing_target(names: Iterable[str]) -> str:
    return "\n".join(_one_line(name) for name in names)


def localization_prompt(name: str, frame: BoxFrame) -> Prompt:
    return Prompt("localization", f"Give the box [{frame.legend}] of: ", _one_line(name))


def localization_target(box: Box, frame: BoxFrame) -> str:
    return frame.write(box)


def _component_list(boxes: Sequence[Box], frame: BoxFrame) -> str:
    rows = "".join(f"{number}{frame.write(box)}\n" for number, box in enumerate(boxes, 1))
    return f"Components [{frame.legend}]:\n{rows}"


def connection_prompts(
    boxes: Sequence[Box], frame: BoxFrame, config: PromptConfig = PLAIN_PROMPTS, traced: Sequence[Edge] = ()
) -> list[Prompt]:
    """One question for each box. Names stay out of it, so that a misread one cannot break it.

    `traced` holds the tracer's candidates, for `config.candidates`.
    """
    numbers = [str(number) for number in range(1, len(boxes) + 1)]
    listed = tuple(_pointer(number, box, frame.size) for number, box in zip(numbers, boxes, strict=True))
    shared = _component_list(boxes, frame) + (
        f"Reply only with the numbers, comma-separated ({NO_OUTPUTS} if none), that get a wire from component"
    )

    def ask(source: int) -> Prompt:
        choices = (NO_OUTPUTS, *numbers[:source], *numbers[source + 1 :])
        hints = _nearest(boxes, source) if config.neighbours else ""
        suggestion = None
        if config.candidates:
            wires = sorted((edge for edge in traced if edge.source == source), key=lambda edge: edge.target)
            suggestion, hint = _traced(wires)
            hints += hint
            choices = (*choices, CONFIRMED)
        if config.pointers:
            pointers = (*listed, listed[source]._replace(text="?"))
            return Prompt("connection", "Wires:", hints, choices, pointers=pointers, suggestion=suggestion)
        return Prompt("connection", shared, f" {numbers[source]}{hints}", choices, suggestion=suggestion)

    return [ask(source) for source in range(len(boxes))]


def _pointer(text: str, box: Box, size: tuple[int, int]) -> Pointer:
    x, y = box.center
    return Pointer(text, round(x / size[0], 4), round(y / size[1], 4))


def _nearest(boxes: Sequence[Box], index: int) -> str:
    """A small model cannot work these out from the coordinates."""
    sides = "".join(f" {side} {other + 1}" for side, other in nearest_on_each_side(boxes, index).items())
    return sides and f" (nearest{sides})"


def _traced(wires: Sequence[Edge]) -> tuple[str, str]:
    """The tracer's answer, and a hint that ends with it."""
    chances = {wire.target: wire.confidence or 0 for wire in wires}
    answer = connection_target(target for target, chance in chances.items() if chance >= 0.5)
    rated = "".join(f" {target + 1}={chance:.0%}" for target, chance in chances.items())
    return answer, f" (traced{rated}, so {answer}; {CONFIRMED} if right)"


def connection_target(targets: Iterable[int], suggestion: str | None = None) -> str:
    listed = ",".join(str(index + 1) for index in sorted(targets)) or NO_OUTPUTS
    return CONFIRMED if listed == suggestion else listed


def qa_prompt(question: Question, graph: Diagram | None = None, reason: bool = True) -> Prompt:
    """A question, optionally given the extracted graph. With `reason`, the steps precede the answer."""
    shared = _graph_text(graph) if graph and graph.components else ""
    ending = f'"{ANSWER_MARK} <{"letter" if question.options else "result"}>"'
    request = f"Think step by step, then end with the line {ending}." if reason else f"Reply only {ending}."
    own = "\n".join([question.text, *question.options, request])
    return Prompt(
        "qa", shared, own, tuple(ascii_uppercase[: len(question.options)]), "" if reason else ANSWER_MARK
    )


def pointing_at_names(prompt: Prompt, diagram: Diagram) -> Prompt:
    """The question with a pointer on the first component that it names, if it names any."""
    mentions = [
        (found, part.box)
        for part in diagram.components
        if part.name and (found := re.search(rf"(?<!\w){re.escape(part.name)}(?!\w)", prompt.own, re.ASCII))
    ]
    if not mentions or not diagram.size:
        return prompt
    first, box = min(mentions, key=lambda mention: (mention[0].start(), -mention[0].end()))
    start, end = first.span()
    pointer = _pointer(prompt.own[start:end], box, diagram.size)
    return replace(
        prompt, shared=prompt.shared + prompt.own[:start], pointers=(pointer,), own=prompt.own[end:]
    )


def qa_target(question: Question, reason: bool = True) -> str:
    steps = question.reasoning.strip() if reason else ""
    return f"{steps}\n{ANSWER_MARK} {_one_line(question.answer)}".lstrip()


def _graph_text(graph: Diagram) -> str:
    names = [_one_line(component.name) or f"#{i}" for i, component in enumerate(graph.components, 1)]
    rows = (
        f"{name} -> {'; '.join(names[target] for target in targets) or 'nothing'}\n"
        for name, targets in zip(names, graph.all_targets(), strict=True)
    )
    return f"Connections:\n{''.join(rows)}\n{describe(graph)}"


def end_to_end_prompt(frame: BoxFrame) -> Prompt:
    """The paper's first baseline: components, boxes and wires in one answer."""
    return Prompt(
        "connection",
        "",
        "Find every component of this block diagram: blocks, summing nodes, gains and other symbols, but not "
        "bare text, junction dots or group frames. Reply only with a JSON list of one object for each: "
        f'{{"name": a unique name, "box": [{frame.legend}], "outputs": [names that get a wire from it]}}',
    )


def whole_graph_prompt(boxes: Sequence[Box], frame: BoxFrame) -> Prompt:
    """The paper's second baseline: given boxes, and all wires in one answer."""
    return Prompt(
        "connection",
        _component_list(boxes, frame),
        "Reply only with one line for each component: its number, a colon, and the numbers, comma-separated "
        f"({NO_OUTPUTS} if none), that get a wire from it.",
    )
