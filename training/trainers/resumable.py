"""Training that survives kills, pre-emption and full disks, for any transformers `Trainer`."""

import logging
import os
import shutil
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel, Trainer, TrainerCallback, TrainerControl, TrainerState

from ...conf.cluster import CheckpointConfig
from ...runtime import ranks
from ...runtime.errors import UserError
from ...runtime.preemption import Preempted, stop_requests
from ...runtime.tracking import Tracker
from ...runtime.versions import DamagedRecord, read_versioned, write_versioned
from .distributed import release_afterwards, zero_stage
from .job import TrainingJob

MANIFEST = "manifest.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    @property
    def drafts(self) -> Path:
        """Where a checkpoint is written before `publish` moves it into place."""
        return self.folder / ".draft"

    def publish(self, step: int, layout: str, keep: int) -> None:
        """Move the draft of `step` into place, and only then delete all but the last `keep`."""
        draft = self.drafts / f"checkpoint-{step}"
        sizes = {}
        for path in sorted(draft.rglob("*")):
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
                sizes[path.relative_to(draft).as_posix()] = path.stat().st_size
        write_versioned(draft / MANIFEST, {"layout": layout, "sizes": sizes})
        # Any at or past this step were passed over as damaged when training resumed.
        for stale in self._saved():
            if _step(stale) >= step:
                shutil.rmtree(stale)
        draft.rename(self.folder / draft.name)
        for old in self._saved()[:-keep]:
            shutil.rmtree(old)
        self.discard_drafts()

    def discard_drafts(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)

    def latest(self, layout: str) -> Path | None:
        """The newest whole checkpoint. It must have been saved with the same `layout` of ranks."""
        for path in reversed(self._saved()):
            manifest = _manifest_if_whole(path)
            if manifest is None:
                logger.warning("%s is damaged, so training falls back to what came before it.", path)
            elif manifest["layout"] != layout:
                raise UserError(
                    f"{path} was saved by {manifest['layout']}, and cannot be resumed by {layout}. "
                    f"Launch as before, or delete {self.folder} to start this stage again."
                )
            else:
                return path
        return None

    def _saved(self) -> list[Path]:
        numbered = (path for path in self.folder.glob("checkpoint-*") if path.name.split("-", 1)[1].isdigit())
        return sorted(numbered, key=_step)


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def _manifest_if_whole(checkpoint: Path) -> dict | None:
    try:
        manifest = read_versioned(checkpoint / MANIFEST)
    except DamagedRecord:
        return None
    files = {checkpoint / name: size for name, size in manifest["sizes"].items()}
    return manifest if all(path.is_file() and path.stat().st_size == n for path, n in files.items()) else None


class Resumable(Trainer):
    """List this before the TRL trainer among a class's bases, and call `fit` in place of `train`.

    Checkpoints go to `args.output_dir`. Leave `save_strategy` at "no": `fit` decides when to save.
    """

    job: TrainingJob

    def fit(self, label: str = "") -> None:
        """Train on from the last whole checkpoint. On SIGTERM, save one and raise `Preempted`."""
        release_afterwards(self)
        self._report = _ReportMetrics(self.job.tracker, label)
        self._checkpoints = Checkpoints(Path(str(self.args.output_dir)))
        self._keep = self.job.checkpoint.keep
        if ranks.is_main():
            self._checkpoints.discard_drafts()
        latest = ranks.on_main(lambda: self._checkpoints.latest(self._layout()))
        if latest is not None and ranks.is_main():
            logger.warning("Resuming from %s", latest)
        with stop_requests() as stop:
            self.add_callback(_SaveSchedule(self.job.checkpoint, stop))
            self.add_callback(self._report)
            self.train(resume_from_checkpoint=None if latest is None else str(latest))
        if any(ranks.gather(stop.is_set())):
            raise Preempted

    def _layout(self) -> str:
        sharding = f"with ZeRO-{zero_stage(self)}" if self.is_deepspeed_enabled else "without ZeRO-3"
        return f"{ranks.world_size()} rank(s) {sharding}"

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        if zero_stage(self) == 3:
            # A sharded load leaves renamings here that it never applied. Undone on saving, they would
            # give Qwen2.5-VL's language model names that nothing loads. None takes the family's own.
            self.model._weight_conversions = None  # pyright: ignore
        elif zero_stage(self) == 2 and state_dict and self.model is not None:
            # accelerate copies each weight, so one that is tied to another would be written twice.
            names = dict(self.model.named_parameters(remove_duplicate=False)).keys()
            tied = names - dict(self.model.named_parameters()).keys()
            state_dict = {name: value for name, value in state_dict.items() if name not in tied}
        super()._save(output_dir, state_dict)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        model = self.model if model is None else model
        if not isinstance(model, PreTrainedModel):
            super()._load_from_checkpoint(resume_from_checkpoint, model)
            return
        # Trainer would match weights by their names on disk, and pass over Qwen2.5-VL's, which differ.
        saved = type(model).from_pretrained(resume_from_checkpoint, dtype=model.dtype)
        model.load_state_dict(saved.state_dict())

    def _get_output_dir(self, trial: Any) -> str:
        return str(self._checkpoints.drafts)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        started = time.monotonic()
        try:
            super()._save_checkpoint(model, trial)
            ranks.barrier()
            ranks.on_main(
                lambda: self._checkpoints.publish(self.state.global_step, self._layout(), self._keep)
            )
        except (OSError, RuntimeError, SafetensorError) as error:  # Each writer has its own word for it.
            self._checkpoints.discard_drafts()
            raise UserError(
                f"Could not save step {self.state.global_step} in {self._checkpoints.folder}: {error}\n"
                "Is the disk full? Earlier checkpoints are whole, and the same command resumes from them."
            ) from error
        self._report.note_save(time.monotonic() - started, self.state.global_step)


class _SaveSchedule(TrainerCallback):
    def __init__(self, config: CheckpointConfig, stop: threading.Event) -> None:
        self._config = config
        self._stop = stop
        self._stopping = False
        self._saved_at = time.monotonic()

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        overdue = time.monotonic() - self._saved_at >= 60 * self._config.every_minutes
        # Clocks and signals differ between ranks, but all of them must save at the same step.
        overdue, self._stopping = map(any, zip(*ranks.gather((overdue, self._stop.is_set())), strict=True))
        every = self._config.every_steps
        on_schedule = every is not None and state.global_step % every == 0
        control.should_save = overdue or on_schedule or self._stopping

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._saved_at = time.monotonic()
        if self._stopping:
            logger.warning("Told to stop. Saved step %d; the same command resumes.", state.global_step)
            raise Preempted


class _ReportMetrics(TrainerCallback):
    def __init__(self, tracker: Tracker, label: str) -> None:
        self._tracker = tracker
        self._label = label

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._step, self._time = state.global_step, time.monotonic()

    def note_save(self, seconds: float, step: int) -> None:
        """A job's warning before its time limit is derived from this and from `seconds_per_step`."""
        self._time += seconds
        self._tracker.log({f"{self._label}seconds_per_save": seconds}, step)

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        metrics = {name: value for name, value in kwargs["logs"].items() if isinstance(value, int | float)}
        if state.global_step > self._step:
            metrics["seconds_per_step"] = (time.monotonic() - self._time) / (state.global_step - self._step)
            self._step, self._time = state.global_step, time.monotonic()
        self._tracker.log({self._label + name: value for name, value in metrics.items()}, state.global_step)
