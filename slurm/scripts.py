"""The text of a run's scripts: an sbatch script for each job, and one that submits them in a chain."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import submitit

from ..conf.cluster import LauncherConfig
from ..runtime.errors import UserError
from .jobs import Job, resources_of, seconds_of


class _ScriptWriter(submitit.SlurmExecutor):
    """submitit's sbatch script around a command that people can read, in place of its pickled call."""

    @classmethod
    def affinity(cls) -> int:
        return 1  # Writing a script needs no SLURM.

    def script(self, command: Sequence[str]) -> str:
        return self._make_submission_file_text(shlex.join(command), uid="")


def job_script(job: Job, launcher: LauncherConfig, logs: Path, name: str) -> str:
    resources = resources_of(job, launcher)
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
    if resources.time is not None and 0 < seconds_of(resources.time) <= launcher.warning_seconds + 60:
        # SLURM may send the warning a minute early, so such a job would do nothing but requeue.
        raise UserError(
            f"{job.stage}'s time limit, {resources.time}, leaves no time to work before the warning to save. "
            f"Raise it, or lower launcher.warning_seconds from {launcher.warning_seconds}."
        )
    writer = _ScriptWriter(logs)
    writer.update_parameters(
        job_name=name,
        account=launcher.account,
        partition=resources.partition,
        qos=resources.qos,
        constraint=resources.constraint,
        time=resources.time,
        nodes=resources.nodes,
        ntasks_per_node=1,
        cpus_per_task=cpus,
        gres=":".join(filter(None, ["gpu", resources.gpu_type, str(gpus)])) if gpus else None,
        mem=resources.memory_gb and f"{resources.memory_gb * shares}G",
        wckey=None,
        signal_delay_s=launcher.warning_seconds,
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
