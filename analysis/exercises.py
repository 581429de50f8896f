"""Questions with exact answers, made from any labelled diagram."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from ..data.diagram import Diagram, Question
from ..data.order import has_placeholder_names, with_unique_names
from ..data.readings import ILLEGIBLE
from ..data.synth.qa.problem import Exercise, Say, pose, speaking
from ..data.synth.qa.structure import structure_problems
from ..runtime.errors import UserError
from .answers import find
from .findings import Finding, Formula, Number, Roots, Value, Verdict
from .signals import input_signals, output_signals
from .wording import read_wording

_LONGEST_OPTION = 160
_MAX_SLIPS = 6
_ABOUT_GRAPH = [
    ("How many summing junctions are there?", "图中有几个求和节点？"),
    ("How many feedback loops are there?", "图中有几个反馈回路？"),
    ("How many forward paths lead from the input to the output?", "从输入到输出有几条前向通路？"),
    ("What is the polarity of the feedback?", "该系统的反馈极性是什么？"),
]
_ABOUT_FUNCTION = [
    ("What is the transfer function{}?", "{}传递函数是什么？"),
    ("What is the order of the transfer function{}?", "{}传递函数是几阶的？"),
    ("What are the poles of the transfer function{}?", "{}传递函数的极点是什么？"),
    ("What is the stability of the transfer function{}?", "{}传递函数的稳定性如何？"),
    ("What is the DC gain{}?", "{}直流增益是多少？"),
    ("What is the steady-state error{} for a unit step?", "单位阶跃输入时，{}稳态误差是多少？"),
]
_VERDICTS = {
    "negative": [
        ("positive", "正反馈"),
        ("There is no feedback", "没有反馈"),
        ("Both kinds occur", "正负反馈都有"),
    ],
    "positive": [
        ("negative", "负反馈"),
        ("There is no feedback", "没有反馈"),
        ("Both kinds occur", "正负反馈都有"),
    ],
}
_STABILITIES = [
    ("stable", "稳定"),
    ("unstable", "不稳定"),
    ("marginally stable", "临界稳定"),
    ("It depends on the input", "取决于输入"),
]


def make_questions(diagram: Diagram, count: int, language: str, rng: Random) -> tuple[Question, ...]:
    """Up to `count` questions in "en" or "zh", with their steps. Up to half are about transfer functions.

    They name only what the picture shows. Kinds, gains, signs and ports in the label allow more of them.
    """
    if not diagram.components or not diagram.is_wired:
        return ()
    say = speaking(language)
    diagram, legible = as_printed(diagram)
    about_graph = list(structure_problems(diagram, legible, say, rng))
    about_graph += _exercises(diagram, [say(*texts) for texts in _ABOUT_GRAPH], say, rng)
    about_function = list(_exercises(diagram, _function_questions(diagram, say, rng), say, rng))
    rng.shuffle(about_graph)
    rng.shuffle(about_function)
    first = (count + 1) // 2
    chosen = about_function[:first] + about_graph + about_function[first:]
    return tuple(filter(None, (pose(exercise, say, rng, pictured=True) for exercise in chosen)))[:count]


def as_printed(diagram: Diagram) -> tuple[Diagram, list[str]]:
    """The diagram with each component called what the picture says, and the names that are printed once."""
    is_transcribed = any(component.kind or component.text for component in diagram.components)
    if not is_transcribed:
        # A label's own names may be made up, as `Sum1` is.
        names = [component.name for component in diagram.components]
        printed = (
            [] if has_placeholder_names(diagram) else [name for name in names if not name[-1:].isdigit()]
        )
        return with_unique_names(diagram), [name for name in printed if name]
    texts = [
        c.caption if c.text in ("", ILLEGIBLE) or c.kind == "sum" else c.text for c in diagram.components
    ]
    names = [text or (c.kind or "block").title() for text, c in zip(texts, diagram.components, strict=True)]
    uses = Counter(names)
    return with_unique_names(diagram, names), [text for text in texts if text and uses[text] == 1]


def _function_questions(diagram: Diagram, say: Say, rng: Random) -> list[str]:
    inputs = input_signals(diagram.ports)
    outputs = output_signals(diagram.ports)
    if len(inputs) == len(outputs) == 1:
        return [say(*texts).format("") for texts in _ABOUT_FUNCTION]
    named = [
        [signal.name for signal in side if signal.name == signal.ports[0].name] for side in (inputs, outputs)
    ]
    if not all(named):
        return []
    source, target = (rng.choice(names) for names in named)
    ends = say(f" from “{source}” to “{target}”", f"从“{source}”到“{target}”的")
    return [say(*texts).format(ends) for texts in _ABOUT_FUNCTION]


def _exercises(diagram: Diagram, texts: Sequence[str], say: Say, rng: Random) -> Iterator[Exercise]:
    for text in texts:
        finding = _finding(diagram, text)
        if finding is None:
            continue
        value = finding.values[0]
        answer = _option(value, say)
        if isinstance(value, Verdict):
            others = _VERDICTS.get(value.words[0], _STABILITIES)
            yield Exercise(text, finding.steps, answer, [say(*other) for other in others])
        elif isinstance(value, Number) and abs(value.value) < 1e6:
            yield Exercise(text, finding.steps, float(answer))
        elif isinstance(value, Formula | Roots) and len(answer) <= _LONGEST_OPTION:
            slips = (_finding(misread, text) for misread in _misreadings(diagram, rng))
            mistakes = [_option(slip.values[0], say) for slip in slips if slip]
            yield Exercise(text, finding.steps, answer, mistakes)


def _finding(diagram: Diagram, text: str) -> Finding | None:
    """None unless the label settles the answer, whichever way the question is read."""
    with suppress(UserError):
        finding = find(diagram, read_wording(text, diagram))
        return finding if len({value.write(False, None) for value in finding.values}) == 1 else None
    return None


def _option(value: Value, say: Say) -> str:
    return value.latex() if isinstance(value, Formula) else value.write(say("en", "zh") == "zh", None)


def _misreadings(diagram: Diagram, rng: Random) -> list[Diagram]:
    """The likely slips: a wrong sign at a sum, a wire into one overlooked, or a block overlooked."""
    slips = []
    for index, edge in enumerate(diagram.edges):
        if diagram.components[edge.target].kind == "sum":
            others = diagram.edges[:index] + diagram.edges[index + 1 :]
            slips.append(replace(diagram, edges=(*others, replace(edge, sign=-edge.sign))))
            slips.append(replace(diagram, edges=others))
    for index, component in enumerate(diagram.components):
        if component.gain:
            components = list(diagram.components)
            components[index] = replace(component, gain="1")
            slips.append(replace(diagram, components=tuple(components)))
    return rng.sample(slips, min(_MAX_SLIPS, len(slips)))
