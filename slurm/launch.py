"""A command's stages as a chain of jobs, each of which runs one stage with the user's own overrides."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from ..conf.cluster import LauncherConfig
from ..runtime.errors import UserError
from ..runtime.runs import PHASES, RunFolder
from ..training.config.compose import override
from ..training.config.run import SMALL_MODEL, Config
from ..training.pipeline.plan import Step, stages_of
from ..training.pipeline.run import check
from ..training.pipeline.selftest_folder import REPORT_FILE, claim_folder, selftest_folder
from ..training.sources import Sources
from ..training.stages import load_stage
from ..training.stages.base import model_source
from .jobs import Job, seconds_of
from .submit import Submitted, submit

_SELFTEST_MINUTES = 30


def launch(
    command: str, config: Config, overrides: Sequence[str], config_dir: Path | None
) -> list[Submitted]:
    """Check what can be checked, and queue the stages that have work to do. A dry run checks nothing."""
    names = stages_of(command, config)
    folder = config.run.dir
    if not config.dry_run:
        run = RunFolder(config.run.dir)
        steps = _check(command, config)
        names = [step.stage for step in steps if step.stage in names and not step.is_done(run)]
        if command == "eval" and not config.eval.main:
            # Evaluations share a run, so each keeps its scripts and logs apart.
            folder = run.path / "evals" / f"{Path(steps[-1].folder).name}-job"
    arguments = _arguments(config, overrides, config_dir)
    jobs = [
        Job(
            name,
            [name, *arguments],
            _awaited(name, names[:position], config),
            load_stage(name).ranked(config),
            config.run.dir / name if name in PHASES else None,
            selftest_folder(config.run.dir) / name if name in PHASES else None,
        )
        for position, name in enumerate(names)
    ]
    return submit(jobs, config.launcher, folder, config.dry_run) if jobs else []


def launch_selftest(config: Config, overrides: Sequence[str], config_dir: Path | None) -> Submitted:
    """One short job, with the resources of the first stage that trains the language model."""
    if not config.dry_run:
        _check("pipeline", config)
    names = stages_of("pipeline", config)
    like = next((name for name in names if name in PHASES), names[-1])
    resources = config.launcher.resources_of(like)
    if not 0 < seconds_of(resources.time or "0") < 60 * _SELFTEST_MINUTES:
        resources = replace(resources, time=str(_SELFTEST_MINUTES))
    # It has nothing to save, and would start again from its beginning.
    launcher = replace(config.launcher, stages={"selftest": resources}, warning_seconds=1, max_requeues=0)
    ranked = load_stage(like).ranked(config)
    job = Job("selftest", ["selftest", *_arguments(config, overrides, config_dir)], ranked=ranked)
    folder = claim_folder(config.run.dir).path
    (folder / REPORT_FILE).unlink(
        missing_ok=True
    )  # Or a job that never starts would seem to have written it.
    return submit([job], launcher, folder, config.dry_run)[0]


def _check(command: str, config: Config) -> list[Step]:
    steps = check(command, config, Sources(config))
    if any(step.stage == "base" for step in steps) and config.model.name != SMALL_MODEL:
        check_model(model_source(config.model.name), config.launcher)
    return steps


def _arguments(config: Config, overrides: Sequence[str], config_dir: Path | None) -> list[str]:
    # The scripts of a dry run are meant to be submitted by hand.
    arguments = [*overrides, override("run.dir", config.run.dir), "dry_run=false"]
    return [*arguments, "--config-dir", str(config_dir.resolve())] if config_dir else arguments


def _awaited(name: str, earlier: Sequence[str], config: Config) -> list[str]:
    """What a stage builds on, and the diagrams. The scores come last, so that they mark the run's end."""
    inputs = _built_on(name, config)
    return [other for other in earlier if name == "eval" or other == "synth" or other in inputs]


def _built_on(name: str, config: Config) -> set[str]:
    stage = load_stage(name)
    direct = {*stage.needs(config), *stage.uses(config)}
    return direct.union(*(_built_on(other, config) for other in direct))


def check_model(name: str, launcher: LauncherConfig) -> None:
    """`name` is a model folder or a hub id."""
    if Path(name).is_dir():
        if missing := _missing_files(Path(name)):
            raise UserError(f"the model folder {name} lacks {', '.join(missing)}")
        return
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise UserError(f"the model {name} is neither a folder nor a hub id") from None
    config = try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and not _missing_files(Path(config).parent):
        return
    if launcher.offline:
        raise UserError(
            f"{name} is not wholly in the Hugging Face cache, and compute nodes are taken to be offline. "
            f"Run `hf download {name}` here first, or set launcher.offline=false."
        )
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except HfHubHTTPError as error:
        raise UserError(f"the hub does not give out the model {name}: {error}") from error


def _missing_files(folder: Path) -> list[str]:
    needed = {"config.json", "tokenizer_config.json"}
    index = folder / "model.safetensors.index.json"
    if index.exists():
        needed |= set(json.loads(index.read_bytes())["weight_map"].values())
    elif not any(folder.glob("pytorch_model*.bin")):
        needed.add("model.safetensors")
    return sorted(name for name in needed if not (folder / name).exists())
