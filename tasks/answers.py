"""Strict parsers for the answers to `prompts.py`. Spacing and code fences are forgiven; guessing is not."""

import json
import re
from collections.abc import Sequence

from ..data.diagram import Box, Component, Diagram, Edge
from .frame import BoxFormat, BoxFrame
from .prompts import ANSWER_MARK, CONFIRMED, NO_OUTPUTS, Prompt

_NUMBER = r"\s*(-?[0-9]{1,6}(?:\.[0-9]+)?)\s*"
_BOX = re.compile(rf"\[{_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}\]")
_FENCE = re.compile(r"```(?:[a-z]*\n)?(.*)```", re.DOTALL)
_MARK = re.compile(rf"\b{ANSWER_MARK}|答案[:：]")
_LETTER = re.compile(r"\(?([A-Za-z])(?:[.)．、:].*)?")
# How the model families open and close the thinking that precedes an answer.
_THINKING_TAGS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_THINKING_STARTS = re.compile("|".join(map(re.escape, _THINKING_TAGS)), re.IGNORECASE)
_THINKING_ENDS = re.compile("|".join(map(re.escape, _THINKING_TAGS.values())), re.IGNORECASE)
_ANSWER_TAGS = re.compile(r"\A<answer>|</answer>\Z|<\|(?:begin|end)_of_(?:box|solution)\|>")


class Unparsable(ValueError):
    """A model's answer is not in the form asked for. Never to be taken for an empty answer."""


def split_thinking(reply: str) -> tuple[str, str]:
    """What a reasoning model wrote to itself, and its answer. Thinking that never ends leaves no answer."""
    thinking = ""
    answer = reply.strip()
    while not answer.startswith(("{", '["', "[{", "```")):  # In JSON, a tag is only quoted.
        start = _THINKING_STARTS.search(answer)
        end = _THINKING_ENDS.search(answer)
        if not (start or end):
            break
        last = end.end() if end else len(answer)
        # A chat template may hold the opening tag, and then the reply has only the closing one.
        first = start.start() if start and start.start() < last else 0
        thinking += answer[first:last]
        answer = (answer[:first] + answer[last:]).strip()
    return thinking, _ANSWER_TAGS.sub("", answer).strip()


def _unfenced(text: str) -> str:
    fenced = _FENCE.fullmatch(text.strip())
    return (fenced[1] if fenced else text).strip()


def parse_listing(text: str) -> list[str]:
    names = [line.strip() for line in _unfenced(text).splitlines() if line.strip()]
    if not names:
        raise Unparsable("no names")
    return names


def parse_box(text: str, box_format: BoxFormat) -> Box:
    """Corners in the model's units, which `BoxFrame.to_original` turns into pixels."""
    found = _BOX.fullmatch(_unfenced(text))
    if not found:
        raise Unparsable("not one box of four numbers")
    x, y, third, fourth = map(float, found.groups())
    box = Box(x, y, x + third, y + fourth) if box_format == "normalized" else Box(x, y, third, fourth)
    if box.width <= 0 or box.height <= 0:
        raise Unparsable("a box with no area")
    return box


def parse_connection(text: str, prompt: Prompt) -> list[int]:
    """The targets' indices, counted from 0."""
    if prompt.suggestion and text.strip().lower() == CONFIRMED:
        text = prompt.suggestion
    return _parse_numbers(_unfenced(text), [choice for choice in prompt.choices if choice != CONFIRMED])


def _parse_numbers(text: str, choices: Sequence[str]) -> list[int]:
    listed = text.strip().removesuffix(".").removeprefix("[").removesuffix("]")
    numbers = [number.strip() for number in listed.split(",")]
    if numbers == [NO_OUTPUTS]:
        return []
    if NO_OUTPUTS in numbers or not set(numbers) <= set(choices):
        raise Unparsable("not a list of other components' numbers")
    if len(set(numbers)) < len(numbers):
        raise Unparsable("a repeated number")
    return sorted(int(number) - 1 for number in numbers)


def parse_qa(text: str, prompt: Prompt) -> tuple[str, str]:
    """The reasoning and the answer, which for multiple choice is an offered letter."""
    *steps, last = _MARK.split(text)
    answer = last.strip().removeprefix("**").removesuffix("**").strip()
    if len(steps) != 1 or not answer or "\n" in answer:
        raise Unparsable(f'not exactly one "{ANSWER_MARK}" line, at the end')
    if prompt.choices:
        letter = _LETTER.fullmatch(answer)
        if not letter or letter[1].upper() not in prompt.choices:
            raise Unparsable("not an offered letter")
        answer = letter[1].upper()
    return steps[0].removesuffix("**").strip(), answer


def parse_whole_graph(text: str, count: int) -> list[Edge]:
    """The answer to `whole_graph_prompt` for `count` boxes. Each needs its line."""
    numbers = [str(number) for number in range(1, count + 1)]
    rows = [line.partition(":") for line in _unfenced(text).splitlines() if line.strip()]
    if sorted(source.strip() for source, _, _ in rows) != sorted(numbers):
        raise Unparsable("not one line for each component")
    return [
        Edge(int(source) - 1, target)
        for source, _, targets in rows
        for target in _parse_numbers(targets, [n for n in numbers if n != source.strip()])
    ]


def parse_end_to_end(text: str, frame: BoxFrame) -> Diagram:
    """The answer to `end_to_end_prompt`, in the model's order. Outputs to unlisted names are dropped."""
    try:
        rows = json.loads(_unfenced(text))
        if not isinstance(rows, list) or not all(isinstance(row["outputs"], list) for row in rows):
            raise TypeError("expected a list")
        boxes = [frame.to_original(parse_box(json.dumps(row["box"]), frame.format)) for row in rows]
        index = {str(row["name"]): i for i, row in enumerate(rows)}
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise Unparsable(f"not a JSON list of components: {error}") from error
    pairs = {(i, index.get(str(name), i)) for i, row in enumerate(rows) for name in row["outputs"]}
    return Diagram(
        tuple(Component(str(row["name"]), box) for row, box in zip(rows, boxes, strict=True)),
        tuple(Edge(source, target) for source, target in sorted(pairs) if source != target),
        size=frame.size,
    )
