"""Exact answers to the questions that can be computed from a diagram. It never guesses."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

from ..data.diagram import Diagram, Question
from . import control_answers as control
from . import graph_answers as graph
from .findings import Finding
from .notation import from_latex
from .system import System, Unsolvable, linear_system
from .wording import Word, Wording, read_wording

_OPTION_LETTER = re.compile(r"^\s*\(?[A-Z][.)．、:：]\s*")


class _Topic(NamedTuple):
    """A question is about it if it has one meaning of each of `needs`, and no others than `allows`."""

    find: Callable[[System, Wording], Finding]
    needs: Sequence[str]
    allows: str = ""

    def covers(self, meanings: set[str]) -> bool:
        groups = [set(group.split("|")) for group in self.needs]
        allowed = {"which", *self.allows.split("|")}.union(*groups)
        return all(meanings & group for group in groups) and meanings <= allowed


_FUNCTION = "closed|open|transfer|signal|from|to|over|input|output|result|loop|feedback|count"
_RELATION = "drives|driven|connects|next|previous|input|output"
_TOPICS = [
    *(
        _Topic(graph.count_components, ["count", what], "component|block")
        for what in ("sum", "product", "triangle", "integrator", "delay")
    ),
    _Topic(graph.count_components, ["count", "component|block"], "with sums|without sums"),
    _Topic(graph.count_wires, ["count", "wire"]),
    _Topic(graph.count_ports, ["count", "input"]),
    _Topic(graph.count_ports, ["count", "output"]),
    _Topic(graph.count_paths, ["count", "path"], "signal|from|to|input|output"),
    _Topic(graph.count_loops, ["count", "loop"], "negative|feedback"),
    _Topic(graph.count_loops, ["count", "loop", "positive"], "feedback"),
    _Topic(graph.count_loops, ["whether", "loop|feedback|return|closed"]),
    _Topic(graph.blocks_on_path, ["path", "block"], "count"),
    _Topic(graph.blocks_on_path, ["return", "block|component"], "count"),
    _Topic(graph.count_between, ["count", "between", "name"], "component|from|to"),
    _Topic(
        graph.polarity,
        ["loop|feedback|return", "polarity|type|negative|positive"],
        "whether|outer|inner|name|closed",
    ),
    _Topic(graph.neighbours, ["name", _RELATION], "count|whether|component|block|agent|from|to"),
    _Topic(control.characteristic, ["characteristic"], _FUNCTION.replace("open|", "")),
    _Topic(control.order, ["order"], _FUNCTION),
    _Topic(control.roots, ["pole"], _FUNCTION),
    _Topic(control.roots, ["zero"], _FUNCTION),
    _Topic(
        control.stability,
        ["stable|unstable|marginal|stability"],
        "whether|" + _FUNCTION.replace("|count", ""),
    ),
    _Topic(control.dc_gain, ["dc"], _FUNCTION),
    _Topic(control.steady_state_error, ["error"], "step|ramp|" + _FUNCTION.replace("open|", "")),
    _Topic(control.final_value, ["final", "step"], _FUNCTION.replace("open|", "")),
    _Topic(control.second_order, ["damping"], _FUNCTION),
    _Topic(control.second_order, ["natural"], _FUNCTION),
    _Topic(control.system_type, ["type"], "count"),
    _Topic(control.loop_gain, ["loop", "gain"], "result"),
    _Topic(control.forward_gain, ["path", "gain|transfer"], "result"),
    _Topic(control.transfer_function, ["open", "gain"], "result"),
    _Topic(control.transfer_function, ["closed", "gain"], "signal|from|to|over|result"),
    _Topic(
        control.transfer_function, ["transfer|over"], "closed|open|signal|from|to|input|output|result|count"
    ),
]


def answer_exactly(diagram: Diagram, question: Question, offered: Sequence[str] = ()) -> Question:
    """The question with its answer and steps, or `Unsolvable`. A blank is filled from any `offered`."""
    wording = read_wording(question.text, diagram)
    finding = find(diagram, wording)
    options = [_OPTION_LETTER.sub("", option) for option in question.options]
    if options:
        answer = ascii_uppercase[_choose(finding, options[: len(ascii_uppercase)])]
    elif offered:
        answer = offered[_choose(finding, offered)]
    else:
        answers = {value.write(wording.is_chinese, wording.decimals) for value in finding.values}
        if len(answers) > 1:
            raise Unsolvable(f"it is {' or '.join(sorted(answers))}, depending on what the question means")
        answer = answers.pop()
    return replace(question, answer=answer, reasoning="\n".join(finding.steps))


def find(diagram: Diagram, wording: Wording) -> Finding:
    if not diagram.components:
        raise Unsolvable("no components were found, or their wiring has gaps")
    meanings = wording.meanings | ({"whether"} if wording.is_yes_or_no else set())
    for topic in _TOPICS:
        if topic.covers(meanings):
            return topic.find(linear_system(diagram, wording.settings), wording)
    sums = [index for index, component in enumerate(diagram.components) if component.kind == "sum"]
    if "sum" in meanings and len(sums) == 1:  # "the summing junction" names it
        words = [
            Word("name", word.text, sums[0]) if word.meaning == "sum" else word for word in wording.words
        ]
        return find(diagram, replace(wording, words=words))
    raise Unsolvable("it is not one of the questions that can be computed")


def _choose(finding: Finding, options: Sequence[str]) -> int:
    plain = [from_latex(option).rstrip(".。") for option in options]
    chosen = set()
    for value in finding.values:
        fits = [value.fit(option) for option in plain]
        chosen |= {index for index, fit in enumerate(fits) if fit and fit == max(fits)}
    if len(chosen) != 1:
        computed = finding.values[0].write(False, None)
        raise Unsolvable(
            f"{'several options fit' if chosen else 'no option fits'} the computed answer, {computed}"
        )
    return chosen.pop()
