"""`diagramnet selftest`: a run's first minutes, here or as one short SLURM job."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .stages import add_config_arguments, progress_on_stderr

if TYPE_CHECKING:
    from ..training.config.run import Config


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet selftest",
        description="Try the devices, the model and each stage of the run that `pipeline` would start with "
        "the same overrides, and project its hours and disk. The status is 0 only if every check passes.",
    )
    add_config_arguments(parser)
    options = parser.parse_intermixed_args(argv)
    from ..training.config.compose import load_config

    overrides = [*options.overrides, "eval.main=true"]
    config = load_config(overrides, options.config_dir)
    from ..slurm.jobs import inside_job

    if config.launcher.name == "slurm" and not inside_job():
        return _run_as_job(config, overrides, options.config_dir)
    if config.dry_run:
        print(f"Would test the run in {config.run.dir}")
        return 0
    from ..training.pipeline.selftest import selftest

    show = partial(print, file=sys.stdout, flush=True)
    with progress_on_stderr(config):
        return 0 if selftest(config, show) else 1


def _run_as_job(config: "Config", overrides: Sequence[str], config_dir: Path | None) -> int:
    from ..slurm.launch import launch_selftest
    from ..slurm.queue import log_path, wait_for
    from ..training.pipeline.selftest_folder import REPORT_FILE, selftest_folder

    with progress_on_stderr(config):
        job = launch_selftest(config, overrides, config_dir)
    if job.job_id is None:
        print(job.script)
        return 0
    folder = selftest_folder(config.run.dir)
    report = folder / REPORT_FILE
    print(f"Waiting for job {job.job_id}. Ctrl-C leaves it queued, and it writes {report}.", file=sys.stderr)
    state = wait_for(job.job_id)
    if report.exists():
        print(report.read_text("utf-8"), end="")
    if state.name != "COMPLETED":
        print(f"Job {job.job_id} ended as {state}. Its log: {log_path(folder, job.job_id)}", file=sys.stderr)
    return 0 if state.name == "COMPLETED" else 1
