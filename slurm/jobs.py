"""A stage as a job: what it runs, what it waits for and what it asks for."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..runtime.errors import UserError

JOB_VARIABLE = "DIAGRAMNET_JOB"

_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


@dataclass(frozen=True)
class Job:
    stage: str
    arguments: Sequence[str]
    """What follows `diagramnet` on the command line."""
    after: Sequence[str] = ()
    """The stages that must succeed first."""
    ranked: bool = False
    """Whether the stage splits its work over ranks. If not, it gets one process on one node."""
    folder: Path | None = None
    """Where the stage logs how long its steps and saves take."""
    rehearsed_in: Path | None = None
    """Where a selftest has logged the same."""


def inside_job() -> bool:
    """Whether a job of ours started this process, which must then do the work and not submit it again."""
    return JOB_VARIABLE in os.environ


def seconds_of(time: str) -> int:
    """The length of a time limit in one of sbatch's forms."""
    match = _TIME.fullmatch(time)
    if match is None:
        raise UserError(f"launcher: time is {time!r}, but must look like 90 (minutes), 12:00:00 or 2-00")
    if time.isdigit() and int(time) >= 3600:
        # YAML reads a bare 12:00:00 as the number 43200, which sbatch would take for 30 days.
        raise UserError(f'launcher: time is {time}. In a YAML file, put it in quotes: time: "12:00:00"')
    days, *parts = match.groups()
    numbers = [int(part) for part in parts if part is not None]
    units = (3600, 60, 1) if days is not None or len(numbers) == 3 else (60, 1)
    return 86400 * int(days or 0) + sum(number * unit for number, unit in zip(numbers, units, strict=False))
