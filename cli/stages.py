"""`diagramnet pipeline` and the single stages, which take Hydra overrides."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime import ranks
from ..runtime.errors import UserError

if TYPE_CHECKING:
    from ..training.config.run import Config

_EPILOG = """\
common overrides:
  experiment=smoke|laptop|smolvlm|paper   a preset
  data.root=DIR                           labelled diagrams, in train/ and val/
  run.dir=DIR                             where the run is kept, and resumed from
  run.overwrite=true                      replace finished stages whose settings have changed
  launcher=local|slurm                    run here, or submit one job for each stage
  dry_run=true                            show the stages, or write their sbatch scripts
"""


def main(stage: str, argv: list[str]) -> int:
    options = _parser(stage).parse_intermixed_args(argv)
    from ..training.config.compose import config_yaml, load_config

    if options.cfg:
        print(config_yaml(options.overrides, options.config_dir, options.resolve), end="")
        return 0
    overrides = [*options.overrides, *(["eval.main=true"] if stage == "pipeline" else [])]
    jobs = _sweep(stage, overrides, options.config_dir) if options.multirun else [overrides]
    # Every job is composed before the first one starts.
    configs = [load_config(job, options.config_dir) for job in jobs]
    from ..slurm.jobs import inside_job

    folders = []
    for job, config in zip(jobs, configs, strict=True):
        if config.launcher.name == "slurm" and not inside_job():
            _submit(stage, config, job, options.config_dir)
        elif config.dry_run:
            from ..training.pipeline.plan import stages_of

            print(f"Would run in {config.run.dir}: {', '.join(stages_of(stage, config))}")
        else:
            folders.append(_run_here(stage, config))
    if ranks.is_main():
        _print_results(stage, folders)
    return 0


def _parser(stage: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"diagramnet {stage}", epilog=_EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_config_arguments(parser)
    parser.add_argument("-c", "--cfg", choices=["job"], help="print every setting, and run nothing")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in the ${references}")
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of KEY=A,B")
    return parser


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument(
        "--config-dir", type=Path, metavar="DIR", help="your own presets, laid out like conf/"
    )


@contextmanager
def progress_on_stderr(config: "Config") -> Iterator[None]:
    """Ours, and that of libraries which print theirs to stdout. Stdout is for results."""
    from ..training.config.run import SMALL_MODEL

    if config.model.name == SMALL_MODEL:  # It loads and saves in a blink, many times over.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger, handler = logging.getLogger("diagramnet"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO if ranks.is_main() else logging.WARNING)
    logger.addHandler(handler)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        logger.removeHandler(handler)


def _sweep(stage: str, overrides: Sequence[str], config_dir: Path | None) -> list[list[str]]:
    """Jobs that would share a run folder get one each, named after their values. Evaluations can share."""
    from ..training.config.compose import load_config, override, sweep

    jobs = sweep(overrides)
    folders = [load_config(job, config_dir).run.dir for job in jobs]
    if stage == "eval" or len(set(folders)) == len(jobs):
        return jobs
    labels = [",".join(item for item in job if any(item not in other for other in jobs)) for job in jobs]
    names = [re.sub(r"[^\w.,=+-]+", "_", label)[:200] for label in labels]
    if len(set(names)) < len(names):
        raise UserError("--multirun: two jobs have the same values")
    return [
        [*job, override("run.dir", folder / name)]
        for job, folder, name in zip(jobs, folders, names, strict=True)
    ]


def _run_here(stage: str, config: "Config") -> Path:
    from ..training.pipeline.run import run_command

    with progress_on_stderr(config):
        return run_command(stage, config)


def _submit(stage: str, config: "Config", overrides: Sequence[str], config_dir: Path | None) -> None:
    from ..slurm.launch import launch

    with progress_on_stderr(config):
        jobs = launch(stage, config, overrides, config_dir)
    lines = [f"{job.stage:<10}{job.job_id or job.script}" for job in jobs]
    print("\n".join(lines) or f"Nothing to submit: {config.run.dir} is up to date.")


def _print_results(stage: str, folders: Sequence[Path]) -> None:
    from ..training.results.tables import RESULT_FILE, read_evaluation, render_table

    scored = [folder for folder in folders if (folder / RESULT_FILE).exists()]
    if stage == "eval" and scored:
        print(render_table([read_evaluation(folder) for folder in scored]), end="\n\n")
    for folder in folders:
        if stage == "pipeline" and folder in scored:
            print(render_table([read_evaluation(folder)]), end="\n\n")
        print(folder.parent if stage == "pipeline" else folder)
