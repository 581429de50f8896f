"""What a job runs on each node: it starts the stage, passes on SLURM's warnings, and requeues."""

import argparse
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from submitit import JobEnvironment
from submitit.slurm.slurm import SlurmJobEnvironment

from .jobs import JOB_VARIABLE
from .queue import queue_states
from .warning import warn_in_time

# SLURM ends the job when its time is up, so torchrun need never cut a save short.
_SAVE_SECONDS = 3600


def stage_command(arguments: Sequence[str], ranks: int, job: JobEnvironment) -> list[str]:
    # -P keeps the working folder's `data` or `wandb` from shadowing installed packages.
    python = [sys.executable, "-P", "-m"]
    stage = [*python, "diagramnet.cli", *arguments]
    if ranks * job.num_nodes == 1:
        return stage
    rendezvous = ["--standalone"]
    if job.num_nodes > 1:
        rendezvous = [
            f"--nnodes={job.num_nodes}",
            f"--node-rank={job.node}",
            f"--master-addr={job.hostnames[0]}",
            # The same on every node, different for jobs that share one, and below the ephemeral ports.
            f"--master-port={20000 + int(job.job_id) % 10000}",
        ]
    torchrun = [*python, "torch.distributed.run", *rendezvous, f"--nproc-per-node={ranks}"]
    return [*torchrun, f"--shutdown-timeout={_SAVE_SECONDS}", "--no-python", *stage]


def run_until_warned(command: Sequence[str]) -> tuple[int, bool]:
    """Run `command`, and return its exit status and whether it was told to stop."""
    # SLURM may signal every process of the step. The stage inherits this and hears only SIGTERM.
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    stage = subprocess.Popen(command, env=os.environ | {JOB_VARIABLE: "1", "PYTHONUNBUFFERED": "1"})
    warned = False

    def pass_on(_number: int, _frame: object) -> None:
        nonlocal warned
        if not warned:
            warned = True
            stage.terminate()

    signal.signal(signal.SIGUSR2, pass_on)  # the time limit is near
    signal.signal(signal.SIGTERM, pass_on)  # pre-emption, or scancel
    status = stage.wait()
    return (status if status >= 0 else 128 - status), warned


def requeue(job_id: str, max_requeues: int) -> None:
    state = queue_states([job_id]).get(job_id)
    if state is None or state.name != "RUNNING":
        return  # The user cancelled it, or SLURM is requeueing it already.
    if int(os.environ.get("SLURM_RESTART_COUNT", "0")) >= max_requeues:
        print(f"Not requeueing: launcher.max_requeues is {max_requeues}. Launch again to resume.", flush=True)
        return
    print(f"Requeueing job {job_id}", flush=True)
    subprocess.run(["scontrol", "requeue", job_id], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, required=True, help="processes on this node")
    parser.add_argument("--max-requeues", type=int, required=True)
    parser.add_argument("--watch", type=Path, help="the folder of the metrics that say when to save")
    parser.add_argument("arguments", nargs="+", help="what follows `diagramnet`")
    options = parser.parse_args()
    job = SlurmJobEnvironment()
    if options.watch and job.node == 0:
        threading.Thread(
            target=warn_in_time, args=(job.job_id, options.watch, time.time()), daemon=True
        ).start()
    status, warned = run_until_warned(stage_command(options.arguments, options.ranks, job))
    if status == 0 or not warned:
        return status
    if job.node != 0:
        return 0  # A failure here would make srun kill the first node before it has requeued.
    requeue(job.job_id, options.max_requeues)
    return status


if __name__ == "__main__":
    sys.exit(main())
