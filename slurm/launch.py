"""A command's stages as a chain of jobs, each of which runs one stage with the user's own overrides."""

from collections.abc import Sequence
from pathlib import Path

from ..runtime.runs import RunFolder
from ..training.compose import override
from ..training.pipeline import check
from ..training.plan import stages_of
from ..training.settings import SMALL_MODEL, Config
from ..training.sources import Sources
from ..training.stages import STAGES
from ..training.work import model_source
from .jobs import Job
from .preflight import check_model
from .submit import Submitted, submit


def launch(
    command: str, config: Config, overrides: Sequence[str], config_dir: Path | None
) -> list[Submitted]:
    """Check what can be checked, and queue the stages that have work to do. A dry run checks nothing."""
    names, folder = stages_of(command, config), config.run.dir
    if not config.dry_run:
        run, steps = RunFolder(config.run.dir), check(command, config, Sources(config))
        names = [step.stage for step in steps if step.stage in names and not step.is_done(run)]
        if any(step.stage == "base" for step in steps) and config.model.name != SMALL_MODEL:
            check_model(model_source(config.model.name), config.launcher)
        if command == "eval" and not config.eval.main:
            # Evaluations share a run, so each keeps its scripts and logs apart.
            folder = run.path / "evals" / f"{Path(steps[-1].folder).name}-job"
    # The scripts of a dry run are meant to be submitted by hand.
    arguments = [*overrides, override("run.dir", config.run.dir), "dry_run=false"]
    if config_dir:
        arguments += ["--config-dir", str(config_dir.resolve())]
    jobs = [
        Job(name, [name, *arguments], _awaited(name, names[:position]), _is_ranked(name, config))
        for position, name in enumerate(names)
    ]
    return submit(jobs, config.launcher, folder, config.dry_run) if jobs else []


def _is_ranked(name: str, config: Config) -> bool:
    """verl spreads itself over the node's GPUs."""
    return STAGES[name].ranked and not (name == "grpo" and config.grpo.backend == "verl")


def _awaited(name: str, earlier: Sequence[str]) -> list[str]:
    """The detector trains beside the language model, and only the last job waits for it."""
    if name == "eval":
        return list(earlier)
    return [other for other in earlier if other == "synth" or (STAGES[name].ranked and STAGES[other].ranked)]
