"""The count of a model's answers, and those among them that could not be used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from ..tasks.answers import Unparsable, split_thinking

Parsed = TypeVar("Parsed")
AskedFor = Literal["name", "connection", "qa"]


@dataclass(frozen=True, slots=True)
class Problem:
    task: AskedFor
    index: int | None
    """Of the component or question; None if the answer was to cover the whole diagram."""
    reason: str
    text: str

    @property
    def failed(self) -> bool:
        """The call itself failed, so this says nothing about the model."""
        return self.reason.startswith("failed")


@dataclass
class AnswerLog:
    asked: int = 0
    problems: list[Problem] = field(default_factory=list)

    def read(
        self, text: str, parse: Callable[[str], Parsed], task: AskedFor, index: int | None
    ) -> Parsed | None:
        """The parsed answer, or None after recording why there is none."""
        self.asked += 1
        _, answer = split_thinking(text)
        try:
            return parse(answer)
        except Unparsable as error:
            # A served model says why it has no answer: see `vlm.served_model.NoAnswer`.
            reason = getattr(text, "reason", f"unparsable ({error})")
            self.problems.append(Problem(task, index, reason, text or ""))
            return None
