"""How long before its time limit a job is told to save: long enough for a step and a save, as measured."""

import math
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..runtime.tracking import read_metrics
from .queue import seconds_left

_SHORTEST_SECONDS = 300
# Until something is measured: a 3B model's checkpoint at 50 MB/s, and a step of a few minutes.
_UNMEASURED_SECONDS = 1200
_SHUTDOWN_SECONDS = 60
_POLL_SECONDS = 10

Row = Mapping[str, float | None]


def warning_seconds(measured_in: Iterable[Path], limit: int | None) -> int:
    """For a job's script. The folders hold the metrics of a selftest or of earlier attempts, if any ran."""
    rows = [row for folder in measured_in for row in read_metrics(folder)]
    if _slowest(rows, "seconds_per_save"):
        return max(_SHORTEST_SECONDS, _seconds_to_stop(rows))
    affordable = min(_UNMEASURED_SECONDS, limit // 8) if limit else _UNMEASURED_SECONDS
    return max(_SHORTEST_SECONDS, affordable, _seconds_to_stop(rows))


def warn_in_time(job_id: str, stage_folder: Path, since: float) -> None:
    """Send a running job SLURM's warning early, if the steps and saves logged `since` then call for it."""
    left = seconds_left(job_id)
    while left is not None:
        deadline = time.monotonic() + left
        while deadline - time.monotonic() > (needed := _seconds_to_stop(_rows_since(stage_folder, since))):
            time.sleep(_POLL_SECONDS)
        left = seconds_left(job_id)  # The limit may have been raised.
        if left is not None and left <= needed:
            print(f"{left} s are left, and stopping may take {needed} s: saving now.", flush=True)
            subprocess.run(["scancel", "--signal=USR2", job_id], check=True)
            return


def _rows_since(folder: Path, since: float) -> list[Row]:
    return [row for row in read_metrics(folder) if (row.get("time") or 0) >= since]


def _seconds_to_stop(rows: Sequence[Row]) -> int:
    """Twice the slowest seen, as diagrams differ and file systems are shared."""
    slowest = _slowest(rows, "seconds_per_step") + _slowest(rows, "seconds_per_save")
    return math.ceil(2 * slowest) + _SHUTDOWN_SECONDS


def _slowest(rows: Sequence[Row], metric: str) -> float:
    """LoRA puts its task before a metric's name."""
    return max(
        (value or 0 for row in rows for name, value in row.items() if name.endswith(metric)), default=0
    )
