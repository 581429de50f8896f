"""Which jobs a run has submitted, and what SLURM says of them."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..runtime.errors import UserError
from .jobs import seconds_of

_POLL_SECONDS = 5


@dataclass(frozen=True)
class JobState:
    name: str
    reason: str = ""

    @property
    def active(self) -> bool:
        return self.name.startswith(
            ("PENDING", "RUNNING", "COMPLETING", "CONFIGURING", "SUSPENDED", "REQUEUE")
        )

    def __str__(self) -> str:
        return self.name.lower() + (f" ({self.reason})" if self.reason not in ("", "None") else "")


def job_folder(run_dir: Path) -> Path:
    return run_dir / "slurm"


def recorded_jobs(run_dir: Path) -> dict[str, str]:
    """The id of each stage's latest job."""
    return {path.stem: path.read_text().strip() for path in sorted(job_folder(run_dir).glob("*.id"))}


def log_path(run_dir: Path, job_id: str) -> Path:
    """The first node's output, over all of the job's requeues."""
    return job_folder(run_dir) / f"{job_id}_0_log.out"


def queue_states(job_ids: Sequence[str]) -> dict[str, JobState]:
    """The jobs that SLURM still remembers. This asks squeue, as many sites run no accounting."""
    if not job_ids:
        return {}
    rows = (line.split("|", 2) for line in _squeue(job_ids, "%i|%T|%r").splitlines())
    return {job_id: JobState(name, reason) for job_id, name, reason in rows}


def wait_for(job_id: str) -> JobState:
    """The state in which the job ends."""
    while True:
        state = queue_states([job_id]).get(job_id, JobState("unknown", "SLURM has forgotten it"))
        if not state.active:
            return state
        time.sleep(_POLL_SECONDS)


def seconds_left(job_id: str) -> int | None:
    """None if the job has no time limit."""
    left = _squeue([job_id], "%L").strip()
    return seconds_of(left) if left[:1].isdigit() else None


def _squeue(job_ids: Sequence[str], columns: str) -> str:
    if shutil.which("squeue") is None:
        raise UserError("squeue is not on PATH")
    command = ["squeue", "--noheader", "--states=all", f"--format={columns}", f"--jobs={','.join(job_ids)}"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode != 0 and "Invalid job id" not in answer.stderr:
        raise UserError(f"squeue failed: {answer.stderr.strip()}")
    return answer.stdout
