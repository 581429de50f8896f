"""A question before it takes the form of multiple choice or a blank."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from ...diagram import Question

Say = Callable[[str, str], str]
"""Picks the English or the Chinese wording."""
LETTERS = "ABCD"


@dataclass(frozen=True)
class Exercise:
    ask: str
    steps: Sequence[str]
    answer: float | str
    """Only a number can fill a blank, since exact match would fail other spellings of a text."""
    mistakes: Sequence[float | str] = ()
    """The answers that likely slips lead to, the likeliest first."""
    given: str = ""
    """What the picture shows, in words. With it, the question can be asked without the picture."""


def speaking(language: str) -> Say:
    return lambda english, chinese: chinese if language == "zh" else english


def show(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def pose(problem: Exercise, say: Say, rng: Random, pictured: bool) -> Question | None:
    """The problem as a question, or None if it has too few wrong answers to choose from."""
    answer, steps, mistakes = problem.answer, list(problem.steps), list(problem.mistakes)
    if pictured:
        text = say("Look at the diagram. ", "观察框图。") + problem.ask
        steps = [problem.given, *steps] if problem.given else steps
    else:
        text = problem.given + say(" ", "") + problem.ask
    reasoning = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    if not isinstance(answer, str):
        if rng.random() < 0.4:
            blank = say(" Give the number only: ____", "只填数值：____")
            return Question("fill_in_the_blank", text + blank, (), show(answer), reasoning, "model")
        # Near misses lie on either side, so that the answer's rank among the options gives nothing away.
        near = [answer + step for step in (-3, -2, -1, 1, 2, 3) if answer + step >= 0]
        mistakes += rng.sample(near, len(near))
    wrong = [option for option in dict.fromkeys(map(show, mistakes)) if option != show(answer)]
    if len(wrong) < len(LETTERS) - 1:
        return None
    options = rng.sample([show(answer), *wrong[: len(LETTERS) - 1]], len(LETTERS))
    lettered = tuple(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=True))
    right = options.index(show(answer))
    reasoning += f"\n{len(steps) + 1}. " + say(
        f"That is option {LETTERS[right]}.", f"对应选项 {LETTERS[right]}。"
    )
    return Question("multiple_choice", text, lettered, LETTERS[right], reasoning, "model")
