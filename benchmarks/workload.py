"""What both sides of a benchmark are given, and how they are measured."""

import os
import random
import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from diagramnet.data.splits import Example, read_split
from diagramnet.runtime.errors import UserError
from diagramnet.tasks.samples import Sample, diagram_samples
from diagramnet.vlm.config import ModelConfig, SmallModelConfig
from diagramnet.vlm.view import View

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
SCALED_DOWN_QWEN = SmallModelConfig(
    hidden_size=256, layers=6, heads=4, vision_hidden_size=160, vision_layers=5
)
"""Qwen2.5-VL-3B's proportions, at an eighth of its width and a sixth of its depth."""
MAX_PIXELS = 512 * 512
ANSWER_TOKENS = 8
"""Both sides write exactly this many, which holds a Connection answer with up to three targets."""


@dataclass(frozen=True)
class Workload:
    model: ModelConfig
    examples: list[Example]
    trees: list[list[Sample]]
    """The samples of each diagram."""
    threads: int
    scratch: Path
    runs: int = 3

    @property
    def samples(self) -> list[Sample]:
        return [sample for tree in self.trees for sample in tree]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the whole process, which runs one side only."""


class Stopwatch:
    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def read(self) -> Measurement:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        return Measurement(time.perf_counter() - self._wall, time.process_time() - self._cpu, peak)


def real_split(name: str) -> list[Example]:
    if not (shared := os.environ.get("DIAGRAMNET_SHARED")):
        raise UserError("Set DIAGRAMNET_SHARED to the folder that holds data/train.")
    return read_split(Path(shared) / "data" / name)


def median_run(runs: Sequence[Measurement]) -> Measurement:
    return sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]


def timed(work: Workload, action: Callable[[], object]) -> Measurement:
    runs = []
    for _ in range(work.runs):
        watch = Stopwatch()
        action()
        runs.append(watch.read())
    return median_run(runs)


def across_sizes(examples: list[Example], count: int, seed: int) -> list[Example]:
    """One diagram at random from each of `count` equal bands, by the number of components."""
    rng = random.Random(seed)
    by_size = sorted(examples, key=lambda example: len(example.diagram.components))
    return [
        rng.choice(by_size[len(by_size) * i // count : len(by_size) * (i + 1) // count]) for i in range(count)
    ]


def samples_of(example: Example, view: View, task: str | None = None) -> list[Sample]:
    assert example.diagram.size
    samples = diagram_samples(example, view.frame(example.diagram.size))
    return [sample for sample in samples if task in (None, sample.task)]


def chat(sample: Sample) -> list[dict]:
    """A sample's prompt as transformers and TRL take it."""
    return [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": sample.prompt.text}]}]
