"""Writes a run's scripts under its folder and queues them."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..conf.cluster import LauncherConfig
from ..runtime.atomic import write_text
from ..runtime.errors import UserError
from .jobs import Job
from .queue import job_folder, queue_states, recorded_jobs
from .scripts import chain_script, job_script

# What an enclosing job or interactive allocation would otherwise force on these jobs' steps.
_ALLOCATION_VARIABLES = (
    "SLURM_CPU_BIND",
    "SLURM_CPUS_PER",
    "SLURM_GPUS",
    "SLURM_MEM_PER",
    "SLURM_NPROCS",
    "SLURM_NTASKS",
    "SLURM_RESTART_COUNT",
    "SLURM_TRES_PER",
)


@dataclass(frozen=True)
class Submitted:
    stage: str
    script: Path
    job_id: str | None
    """None in a dry run."""


def submit(jobs: Sequence[Job], launcher: LauncherConfig, run_dir: Path, dry_run: bool) -> list[Submitted]:
    """Queue all of `jobs`, which come in dependency order, or none of them."""
    folder = job_folder(run_dir.resolve())
    if set("%\\\n") & set(str(folder)):
        raise UserError(f"SLURM cannot write logs under {run_dir}: its path has a %, a \\ or a line break")
    if not dry_run and shutil.which("sbatch") is None:
        raise UserError(
            "sbatch is not on PATH. Run this on a login node, or add dry_run=true for the scripts."
        )
    scripts = {
        job.stage: job_script(job, launcher, folder, f"{folder.parent.name}-{job.stage}") for job in jobs
    }
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not dry_run:
            _refuse_if_queued(run_dir, list(scripts))
        for stage, script in scripts.items():
            write_text(folder / f"{stage}.sbatch", script)
        write_text(folder / "submit.sh", chain_script(jobs, folder))
        ids = {} if dry_run else _run_chain(folder)
    return [Submitted(stage, folder / f"{stage}.sbatch", ids.get(stage)) for stage in scripts]


def _refuse_if_queued(run_dir: Path, stages: Sequence[str]) -> None:
    ids = [job_id for stage, job_id in recorded_jobs(run_dir).items() if stage in stages]
    if active := [job_id for job_id, state in queue_states(ids).items() if state.active]:
        raise UserError(
            f"{run_dir} already has jobs in the queue. Wait for them, choose another run.dir, "
            f"or end them with: scancel {' '.join(active)}"
        )


def _run_chain(folder: Path) -> dict[str, str]:
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(_ALLOCATION_VARIABLES)
    }
    chain = subprocess.run(["bash", folder / "submit.sh"], env=environment, capture_output=True, text=True)
    if chain.returncode != 0:
        raise UserError(
            f"SLURM refused a job, so none is queued. The scripts are in {folder}.\n{chain.stderr.strip()}"
        )
    return recorded_jobs(folder.parent)
