"""Validation as training goes on, which keeps the best model so far."""

import math
from typing import TYPE_CHECKING, Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from ...runtime import ranks
from ...runtime.runs import VALIDATION_FILE
from ...runtime.versions import read_versioned, write_versioned

if TYPE_CHECKING:
    from .base import TreeTrainer


class KeepBest(TrainerCallback):
    """Its state is on disk beside the model that it describes, so a resumed run goes on from it."""

    def __init__(self, trainer: "TreeTrainer", label: str) -> None:
        self._trainer = trainer
        self._label = label
        self._path = trainer.job.out / VALIDATION_FILE

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.global_step == 0 or not ranks.on_main(self._path.exists):
            self._write({"start": self._validate(state), "best": None, "step": None})

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        config = self._trainer.config
        interval = math.ceil(state.max_steps / config.validations)
        if state.global_step % interval and state.global_step < state.max_steps:
            return
        merit = self._validate(state)
        record = ranks.on_main(lambda: read_versioned(self._path))
        if record["best"] is None or merit > record["best"]:
            self._trainer.save_whole(self._path.with_name("model"))
            self._write(record | {"best": merit, "step": state.global_step})
        if config.stop_at_loss and self._trainer.measure_name == "loss" and -merit <= config.stop_at_loss:
            control.should_training_stop = True

    def _validate(self, state: TrainerState) -> float:
        """Higher is better: the reward, or the loss negated."""
        trainer = self._trainer
        means = trainer.validate()
        trainer.job.tracker.log(
            {f"{self._label}val/{name}": means[name] for name in means}, state.global_step
        )
        return means["reward"] if "reward" in means else -means["loss"]

    def _write(self, record: dict[str, Any]) -> None:
        ranks.on_main(lambda: write_versioned(self._path, record))
