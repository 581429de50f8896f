"""What both GRPO back ends report about a prompt's group of answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...runtime.errors import UserError
from ...tasks.samples import Sample


@dataclass(frozen=True)
class GradedGroup:
    sample: Sample
    texts: Sequence[str]
    parts: Sequence[Mapping[str, float]]
    """Each answer's reward, by its named parts."""

    @property
    def totals(self) -> list[float]:
        return [part["total"] for part in self.parts]

    @property
    def no_signal(self) -> bool:
        return len(set(self.totals)) == 1

    def observations(self) -> dict[str, list[float]]:
        """Values whose means over a step are its metrics."""
        task = self.sample.task
        return {
            "reward": self.totals,
            **{f"reward/{task}/{name}": [part[name] for part in self.parts] for name in self.parts[0]},
            **{name: [float(self.no_signal)] for name in ("no_signal", f"no_signal/{task}")},
        }

    def example(self, step: int) -> dict[str, object]:
        """The best answer, as a row of the table of completions."""
        sample, best = self.sample, max(self.totals)
        row = {"step": step, "task": sample.task, "sample": sample.id, "target": sample.target}
        return row | {"completion": self.texts[self.totals.index(best)], "reward": best}


@dataclass
class SignalWatch:
    """Stops a run that has had nothing to learn from for `patience` steps. 0 never does."""

    patience: int
    _steps_without: int = 0

    def note(self, step: int, had_signal: bool) -> None:
        self._steps_without = 0 if had_signal else self._steps_without + 1
        if self._steps_without >= self.patience > 0:
            raise UserError(
                f"GRPO stopped at step {step}: for {self._steps_without} steps, "
                "all answers to each prompt had the same reward, so there was nothing to learn. If they are "
                "all wrong, train SFT for longer; if all alike, raise grpo.temperature or grpo.group_size."
            )
