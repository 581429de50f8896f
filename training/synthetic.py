"""A run's synthetic diagrams: a data root under RUN/synth, filled as stages ask for more."""

import hashlib
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

from filelock import FileLock

from ..data.labels import read_diagram
from ..data.splits import Example, write_example
from ..data.synth.config import SynthConfig
from ..data.synth.generator import generate
from ..runtime.machine import usable_cores
from ..runtime.parallel import map_in_processes
from ..runtime.progress import counted

# Starting a process costs about as much as drawing a third of these.
_DIAGRAMS_PER_PROCESS = 150


def synthetic_examples(root: Path, split: str, count: int, seed: int, config: SynthConfig) -> list[Example]:
    """The first `count` diagrams of a series. Names tell series apart, so no file is ever replaced."""
    series = hashlib.sha256(json.dumps([split, seed, asdict(config)]).encode()).hexdigest()[:6]
    folder, names = root / split, [f"synth_{series}_{number:05d}" for number in range(count)]
    if not names:
        return []
    with FileLock(root / ".lock"):
        missing = [name for name in names if not _label(folder, name).exists()]
        processes = min(usable_cores(), len(missing) // _DIAGRAMS_PER_PROCESS)
        drawn = map_in_processes(partial(_draw, folder, config), missing, processes)
        for _ in counted(drawn, "synthetic diagrams", len(missing)):
            pass
    return [
        Example(name, folder / "images" / f"{name}.png", read_diagram(_label(folder, name))) for name in names
    ]


def _draw(folder: Path, config: SynthConfig, name: str) -> None:
    seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
    write_example(folder, name, *generate(seed, config))


def _label(folder: Path, name: str) -> Path:
    return folder / "jsons" / f"{name}.json"
