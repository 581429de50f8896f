"""Which stages a command runs, what each builds on, and whether the run folder already holds it."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...runtime.errors import UserError
from ...runtime.runs import RECORD_FILE, RunFolder
from ..config.run import Config
from ..sources import Sources
from ..stages import STAGES, load_stage
from .migration import migrated

logger = logging.getLogger(__name__)

_DIFFERENCES_SHOWN = 4


@dataclass(frozen=True)
class Step:
    stage: str
    folder: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    """The keys of the stages that it builds on."""
    key: str
    repeats: bool

    def is_done(self, run: RunFolder) -> bool:
        record = None if self.repeats else run.record(self.folder)
        return record is not None and record.status == "finished" and record.key == self.key


def stages_of(command: str, config: Config) -> list[str]:
    """The stages that a command asks for, in running order."""
    if command != "pipeline":
        return [command]
    return [name for name in STAGES if name == "synth" or name in config.stages]


def make_plan(command: str, config: Config, sources: Sources) -> list[Step]:
    """The command's stages and those that they need. Keys are known before anything runs."""
    run = RunFolder(config.run.dir)
    steps: dict[str, Step] = {}

    def add(name: str) -> None:
        stage = load_stage(name)
        for needed in stage.needs(config):
            if needed not in steps:
                add(needed)
        keys = {planned: step.key for planned, step in steps.items()}
        inputs = {needed: keys[needed] for needed in stage.needs(config)}
        for earlier in stage.uses(config):
            if key := keys.get(earlier) or _finished_key(run, earlier, keys, reader=name):
                inputs[earlier] = key
        if name == "eval" and (lacking := set(config.eval.phases or ()) - inputs.keys()):
            raise UserError(f"eval.phases: {run.path} has no finished {' or '.join(sorted(lacking))}")
        settings = stage.settings(config, sources)
        key = hashlib.sha256(json.dumps([settings, inputs], sort_keys=True).encode()).hexdigest()[:16]
        folder = f"evals/{config.eval.mode}-{key[:8]}" if name == "eval" and not config.eval.main else name
        record = run.record(folder)
        if record and (migrated(record.settings), record.inputs) == (settings, inputs):
            key = record.key  # An earlier release's, which the stages built on this one have stored.
        steps[name] = Step(name, folder, settings, inputs, key, stage.repeats(config))

    for name in stages_of(command, config):
        if name not in steps:
            add(name)
    return list(steps.values())


def _finished_key(run: RunFolder, stage: str, planned: Mapping[str, str], reader: str) -> str | None:
    """The key of a stage that an earlier launch ran, or None if none did."""
    if run.record(stage) is None:
        return None
    record = run.finished(stage)
    if record and all(planned.get(name, key) == key for name, key in record.inputs.items()):
        return record.key
    state = f"{run.path / stage} is unfinished, or was made from other data or an earlier model"
    if reader != "eval":
        raise UserError(
            f"{reader} builds on {stage}, but {state}. Give the overrides that the run was started with, "
            f"and run `diagramnet {stage}` first."
        )
    logger.warning("%s, so it is not scored.", state)
    return None


def refuse_to_overwrite(step: Step, run: RunFolder, allowed: bool) -> None:
    """Raise if running the step would lose anything but a failed start."""
    folder = run.path / step.folder
    record = run.record(step.folder)
    if load_stage(step.stage).only_adds or not folder.exists():
        return
    if record is None:
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UserError(f"{folder} has no {RECORD_FILE}, so it is not ours. Choose another run.dir.")
        return
    precious = record.status == "finished" or any(folder.rglob("*.pt"))
    if record.key != step.key and precious and not allowed:
        changes = list(_differences(migrated(record.settings), step.settings))
        names = sorted(record.inputs | step.inputs)
        changes += [
            f"{name} has changed" for name in names if record.inputs.get(name) != step.inputs.get(name)
        ]
        raise UserError(
            f"{folder} holds {'a finished stage' if record.status == 'finished' else 'checkpoints'} from "
            f"other settings: {'; '.join(changes[:_DIFFERENCES_SHOWN])}. "
            "Choose another run.dir, or add run.overwrite=true to replace what has changed."
        )


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before = old.get(name)
        after = new.get(name)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, f"{prefix}{name}.")
        elif before != after:
            yield f"{prefix}{name} was {json.dumps(before)}, now {json.dumps(after)}"
