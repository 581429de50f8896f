"""Runs a command's stages here, one after another. Under torchrun, every rank calls `run_command`."""

import logging
import platform
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ...runtime import ranks
from ...runtime.runs import PHASES, RunFolder, StageRecord
from ...runtime.tracking import Tracker, track
from ..config.compose import plain
from ..config.run import Config
from ..sources import Sources
from ..stages import load_stage
from ..stages.stage import StageContext
from .devices import require_gpus
from .disk import check_space, delete_checkpoints
from .plan import Step, make_plan, refuse_to_overwrite, stages_of

logger = logging.getLogger(__name__)

_LIBRARIES = (
    *("diagramnet", "torch", "transformers", "trl", "peft", "accelerate", "datasets"),
    *("deepspeed", "ultralytics", "ultralytics-opencv-headless", "onnxruntime"),
)


def check(command: str, config: Config, sources: Sources) -> list[Step]:
    """The command's steps, once all that can be checked without training has been. It writes nothing."""
    run = RunFolder(config.run.dir)
    steps = make_plan(command, config, sources)
    pending = [step for step in steps if not step.is_done(run)]
    for step in pending:
        refuse_to_overwrite(step, run, config.run.overwrite)
        load_stage(step.stage).check(config, sources)
    if any(load_stage(step.stage).trains for step in pending):
        sources.refuse_copies()
    check_space([step.stage for step in pending], config)
    return steps


def run_command(command: str, config: Config, sources: Sources | None = None) -> Path:
    """Run a stage with what it needs, or the whole pipeline. Returns the last stage's folder."""
    require_gpus(stages_of(command, config), config)
    run = RunFolder(config.run.dir)
    sources = sources or Sources(config)
    with ExitStack() as locks:

        def claim() -> list[Step]:
            steps = check(command, config, sources)
            for step in steps:
                if not step.is_done(run):
                    locks.enter_context(run.lock(step.folder))
                    # Another launch may have finished it since the check.
                    refuse_to_overwrite(step, run, config.run.overwrite)
            return steps

        steps: Sequence[Step] = ranks.on_main(claim)
        for step in steps:
            _run_step(step, config, sources, run)
    return run.path / steps[-1].folder


def _run_step(step: Step, config: Config, sources: Sources, run: RunFolder) -> None:
    record = ranks.on_main(lambda: _begin(step, config, run))
    if record is None:
        return
    stage = load_stage(step.stage)
    out = run.path / step.folder
    started = time.monotonic()
    config = replace(config, deepspeed=config.deepspeed.in_stage(step.stage))
    context = StageContext(config, sources, {name: run.path / name for name in step.inputs}, out, Tracker())
    with ExitStack() as stack:
        if stage.tracked:
            tracker = stack.enter_context(track(config.tracking, run.path, step.stage, out, record.config))
            context = replace(context, tracker=tracker)
        if stage.ranked(config):
            stage.run(context)
        else:
            ranks.alone(lambda: stage.run(context))
    ranks.barrier()
    finished = replace(record, status="finished", seconds=round(time.monotonic() - started, 1))
    ranks.on_main(lambda: run.write_record(step.folder, finished))
    # Only now: a kill before the record was written must find something to resume from.
    ranks.on_main(lambda: delete_checkpoints(out))
    if step.stage in (*PHASES, "mine"):
        from ..trainers.distributed import free_unused_models

        free_unused_models()  # Before the next stage loads its own.


def _begin(step: Step, config: Config, run: RunFolder) -> StageRecord | None:
    """Make the folder ready and record the start, or return None if there is nothing to do."""
    if step.is_done(run):
        logger.info("%s: unchanged, skipped", step.stage)
        return None
    earlier = run.record(step.folder)
    resumes = earlier is not None and earlier.key == step.key
    if not resumes and not load_stage(step.stage).only_adds:
        run.clear(step.folder)
    built_on = f" from {', '.join(step.inputs)}" if step.inputs else ""
    logger.info("%s: %s%s", step.stage, "resuming" if resumes else "starting", built_on)
    seed = getattr(getattr(config, step.stage, config), "seed", config.seed)
    record = StageRecord("started", step.key, step.settings, step.inputs, plain(config), seed, _versions())
    run.write_record(step.folder, record)
    return record


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
