"""Passes verl's progress to our tracker, under the names that the TRL back end logs."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from ...rewards.compound import RewardWeights, reward
from ...runtime.tracking import Tracker
from ...tasks.samples import Sample
from ..trainers.grading import GradedGroup, SignalWatch

_OUR_NAMES = {"actor/pg_loss": "loss", "perf/time_per_step": "seconds_per_step"}


class Relay:
    """Follows the file of verl's `file` logger, and the rollouts that it dumps for each step."""

    def __init__(self, out: Path, weights: RewardWeights, patience: int, tracker: Tracker) -> None:
        self.log_file, self._rollouts = out / "verl-metrics.jsonl", out / "rollouts"
        self._weights, self._watch, self._tracker = weights, SignalWatch(patience), tracker
        self._offset = 0
        self.log_file.write_bytes(b"")

    def catch_up(self, ended: bool = False) -> None:
        with self.log_file.open("rb") as file:
            file.seek(self._offset)
            lines = [line for line in file if line.endswith(b"\n")]
        # verl dumps rollouts in the background, so a step's are whole only once the next is logged.
        for line in lines if ended else lines[:-1]:
            self._offset += len(line)
            self._report(**json.loads(line))

    def _report(self, step: int, data: Mapping[str, Any]) -> None:
        metrics = {_OUR_NAMES.get(k, k): v for k, v in data.items() if isinstance(v, int | float)}
        groups = self._take_groups(step)
        observed: dict[str, list[float]] = defaultdict(list)
        for group in groups:
            for name, values in group.observations().items():
                observed[name] += values
        if groups and metrics.get("seconds_per_step"):
            metrics["samples_per_second"] = len(groups) / metrics["seconds_per_step"]
        self._tracker.log(metrics | {name: fmean(values) for name, values in observed.items()}, step)
        self._tracker.table("completions", list({g.sample.task: g.example(step) for g in groups}.values()))
        if groups:
            self._watch.note(step, not all(group.no_signal for group in groups))

    def _take_groups(self, step: int) -> list[GradedGroup]:
        """verl dumps only each answer's total, so its parts are worked out again."""
        dump = self._rollouts / f"{step}.jsonl"
        answers: dict[str, list[str]] = defaultdict(list)
        with suppress(FileNotFoundError), dump.open("rb") as file:
            for rollout in (json.loads(line) for line in file if line.endswith(b"\n")):
                answers[rollout["gts"]].append(rollout["output"])
        dump.unlink(missing_ok=True)
        groups = ((Sample.from_json(truth), texts) for truth, texts in answers.items())
        return [
            GradedGroup(sample, texts, [reward(sample, text, self._weights) for text in texts])
            for sample, texts in groups
        ]
