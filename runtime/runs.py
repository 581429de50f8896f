"""A run folder: one sub-folder for each stage, with a record of what made it."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from .errors import UserError
from .versions import read_versioned, write_versioned

RUN_FILE = "run.json"
RECORD_FILE = "stage.json"
VALIDATION_FILE = "validation.json"
SCORES_FILE = "scores.json"
PHASES = ("sft", "grpo", "lora")
"""The stages that leave a model, in the order in which they train it."""


@dataclass(frozen=True)
class StageRecord:
    status: Literal["started", "finished"]
    key: str
    """A digest of `settings` and `inputs`: the stage is skipped while it stays the same."""
    settings: dict[str, Any]
    """The part of the config that shapes the result, and the data's fingerprint."""
    inputs: dict[str, str]
    """The keys of the stages whose output this one read."""
    config: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    seconds: float | None = None
    """How long the attempt that finished took."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def create(self) -> None:
        if is_run(self.path):
            read_versioned(self.path / RUN_FILE)
            return
        try:
            write_versioned(self.path / RUN_FILE, {})
        except OSError as error:
            raise UserError(f"run.dir: cannot write to {self.path}: {error.strerror}") from error

    def lock(self, name: str) -> AbstractContextManager[None]:
        self.create()
        return exclusive(
            self.path / ".locks" / f"{name.replace('/', '-')}.lock",
            f"{self.path} is in use by another launch. Wait for it, or choose another run.dir.",
        )

    def record(self, stage: str) -> StageRecord | None:
        path = self.path / stage / RECORD_FILE
        if not path.is_file():
            return None
        stored = read_versioned(path)
        try:
            return StageRecord(**{f.name: stored[f.name] for f in fields(StageRecord) if f.name in stored})
        except TypeError as error:
            raise UserError(f"{path}: not a whole stage record") from error

    def write_record(self, stage: str, record: StageRecord) -> None:
        write_versioned(self.path / stage / RECORD_FILE, asdict(record))

    def finished(self, stage: str) -> StageRecord | None:
        """The stage's record, if it ran to its end and nothing that it read has been replaced since."""
        record = self.record(stage)
        if record is None or record.status != "finished":
            return None
        sources = {name: self.record(name) for name in record.inputs}
        replaced = any(
            source and (source.key != record.inputs[name] or not self.finished(name))
            for name, source in sources.items()
        )
        return None if replaced else record

    def clear(self, stage: str) -> None:
        """Remove a stage. It is renamed first, so that a kill leaves no record over half its files."""
        folder = self.path / stage
        if folder.exists():
            discarded = folder.with_name(f".{folder.name}.discarded")
            shutil.rmtree(discarded, ignore_errors=True)
            shutil.rmtree(folder.rename(discarded))


@dataclass(frozen=True)
class TrainedRun:
    """What recognition needs of a run: its best weights, and how the model was prompted in training."""

    model: Path | None
    detector: Path | None
    tracer: Path | None
    prompts: dict[str, bool] = field(default_factory=dict)


def is_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file()


def open_run(path: Path) -> TrainedRun:
    read_versioned(path / RUN_FILE)
    run = RunFolder(path)
    detector, tracer = (
        path / stage / f"{stage}.onnx" if run.finished(stage) else None for stage in ("detector", "tracer")
    )
    if phases := {phase: record for phase in PHASES if (record := run.finished(phase))}:
        best = _best_validated(run, list(phases))
        return TrainedRun(path / best / "model", detector, tracer, phases[best].config["prompts"])
    if not (detector or tracer):
        raise UserError(f"{path}: no stage of this run has finished training")
    return TrainedRun(None, detector, tracer)


def best_phase(scores: Mapping[str, Mapping[str, Any]]) -> str | None:
    """Of the trained phases among these scores. A later one has to do better to count."""

    def merit(phase: str) -> float:
        return (
            scores[phase]["final_score"] or scores[phase]["task1_score"] or scores[phase]["task2_score"] or 0
        )

    return max((phase for phase in PHASES if phase in scores), key=merit, default=None)


def _best_validated(run: RunFolder, phases: list[str]) -> str:
    """By the run's scores if they are of the validation diagrams, and else by what each trainer saw."""
    scored = run.finished("eval")
    if scored and set(phases) <= scored.inputs.keys():
        chosen = scored.settings["eval"]
        on_validation = not chosen["blank"] and chosen["split"] in (None, scored.config["data"]["val_split"])
        if on_validation and (run.path / SCORES_FILE).is_file():
            return best_phase(json.loads((run.path / SCORES_FILE).read_bytes())) or phases[-1]
    best = phases[0]
    for phase in phases[1:]:
        # LoRA has a file for each adapter, and verl has none.
        records = list(map(read_versioned, (run.path / phase).rglob(VALIDATION_FILE)))
        if records and sum(record["best"] - record["start"] for record in records) <= 0:
            break  # The later phases were built on this one.
        best = phase
    return best


@contextmanager
def exclusive(path: Path, complaint: str) -> Iterator[None]:
    """Hold a lock, or raise at once. The system frees it when its holder dies, so none goes stale."""
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(complaint) from None
    try:
        yield
    finally:
        lock.release()
