"""What this process may use of the machine."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def usable_cores() -> int:
    """A job on a shared node is confined to fewer cores than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("DIAGRAMNET_CACHE") or user_cache_path("diagramnet")) / name
