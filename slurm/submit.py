"""Writes an sbatch script for each job and one that chains them, and queues them."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import submitit
from filelock import FileLock

from ..conf.cluster import LauncherConfig
from ..runtime.atomic import write_text
from ..runtime.errors import UserError
from .jobs import Job, seconds_of
from .queue import job_folder, queue_states, recorded_jobs
from .warning import warning_seconds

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


class _ScriptWriter(submitit.SlurmExecutor):
    """submitit's sbatch script around a command that people can read, in place of its pickled call."""

    @classmethod
    def affinity(cls) -> int:
        return 1  # Writing a script needs no SLURM.

    def script(self, command: Sequence[str]) -> str:
        return self._make_submission_file_text(shlex.join(command), uid="")


def job_script(job: Job, launcher: LauncherConfig, logs: Path, name: str) -> str:
    resources = launcher.resources_of(job.stage)
    gpus = resources.gpus or 0
    shares = max(gpus, 1)
    cpus = (resources.cpus or 1) * shares
    options = {
        # Otherwise a job whose predecessor failed stays pending for ever.
        "kill-on-invalid-dep": "yes",
        "requeue": True,
        "chdir": str(Path.cwd()),
        **{option.lstrip("-"): value or True for option, value in launcher.sbatch.items()},
    }
    limit = seconds_of(resources.time) if resources.time else None
    warning = launcher.warning_seconds or warning_seconds(filter(None, [job.folder, job.rehearsed_in]), limit)
    if limit and limit <= warning + 60:
        # SLURM may send the warning a minute early, so such a job would do nothing but requeue.
        raise UserError(
            f"{job.stage}'s time limit, {resources.time}, leaves no time to work before the warning to save. "
            f"Raise it, or set launcher.warning_seconds below {warning}."
        )
    writer = _ScriptWriter(logs)
    writer.update_parameters(
        job_name=name,
        account=launcher.account,
        partition=resources.partition,
        qos=resources.qos,
        constraint=resources.constraint,
        time=resources.time,
        nodes=resources.nodes if job.ranked else 1,
        ntasks_per_node=1,
        cpus_per_task=cpus,
        gres=":".join(filter(None, ["gpu", resources.gpu_type, str(gpus)])) if gpus else None,
        mem=resources.memory_gb and f"{resources.memory_gb * shares}G",
        wckey=None,
        signal_delay_s=warning,
        stderr_to_stdout=True,
        additional_parameters=options,
        setup=[
            f"export OMP_NUM_THREADS={resources.cpus or 1}",
            *(["export HF_HUB_OFFLINE=1"] if launcher.offline else []),
            *launcher.setup,
            "trap : TERM  # outlive a pre-emption for as long as the stage needs to save",
        ],
        srun_args=["--kill-on-bad-exit", f"--cpus-per-task={cpus}", "--open-mode=append"],
    )
    supervisor = [sys.executable, "-P", "-m", "diagramnet.slurm.supervisor"]
    limits = [f"--ranks={shares if job.ranked else 1}", f"--max-requeues={launcher.max_requeues}"]
    if job.folder and launcher.warning_seconds is None:
        limits.append(f"--watch={job.folder}")
    return writer.script([*supervisor, *limits, "--", *job.arguments])


def chain_script(jobs: Sequence[Job], folder: Path) -> str:
    """A script that submits `<stage>.sbatch` for each job, and leaves its id in `<stage>.id`."""
    lines = [
        "#!/bin/bash",
        "# Submits this run's jobs. If SLURM refuses one, those before it are withdrawn.",
        "set -e",
        f"cd {shlex.quote(str(folder))}",
        "submitted=()",
        """trap '[ $? = 0 ] || [ ${#submitted[@]} = 0 ] || scancel "${submitted[@]}"' EXIT""",
        "",
        "submit() {",
        '    id=$(sbatch --parsable "${@:2}" "$1.sbatch")',
        "    id=${id%%;*}",
        '    submitted+=("$id")',
        '    echo "$id" > "$1.id"',
        "}",
        "",
    ]
    stages = {job.stage for job in jobs}
    for job in jobs:
        ids = "".join(f":$(< {stage}.id)" for stage in job.after if stage in stages)
        lines.append(f"submit {job.stage}" + (f' --dependency="afterok{ids}"' if ids else ""))
    return "\n".join(lines) + "\n"
