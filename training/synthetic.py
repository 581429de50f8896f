"""A run's synthetic diagrams: a data root under RUN/synth, filled as stages ask for more."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from ..data.labels import read_diagram
from ..data.splits import Example, write_example
from ..data.synth.config import SynthConfig
from ..data.synth.generator import generate
from ..runtime.progress import progress


def synthetic_examples(root: Path, split: str, count: int, seed: int, config: SynthConfig) -> list[Example]:
    """The first `count` diagrams of a series. Names tell series apart, so no file is ever replaced."""
    series = hashlib.sha256(json.dumps([split, seed, asdict(config)]).encode()).hexdigest()[:6]
    folder, names = root / split, [f"synth_{series}_{number:05d}" for number in range(count)]
    if not names:
        return []
    with FileLock(root / ".lock"):
        missing = [name for name in names if not _label(folder, name).exists()]
        for name in progress(missing, "synthetic diagrams"):
            own_seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
            write_example(folder, name, *generate(own_seed, config))
    return [
        Example(name, folder / "images" / f"{name}.png", read_diagram(_label(folder, name))) for name in names
    ]


def _label(folder: Path, name: str) -> Path:
    return folder / "jsons" / f"{name}.json"
