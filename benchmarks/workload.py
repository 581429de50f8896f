"""What both sides of a benchmark are given, and how they are measured."""

import os
import resource
import statistics
import sys
import time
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


def typical_diagrams(examples: list[Example], count: int) -> list[Example]:
    """The first diagrams, by name, among those nearest to the median number of components."""
    median = statistics.median_low(len(example.diagram.components) for example in examples)
    return sorted(examples, key=lambda example: abs(len(example.diagram.components) - median))[:count]


def samples_of(example: Example, view: View, task: str | None = None) -> list[Sample]:
    assert example.diagram.size
    samples = diagram_samples(example, view.frame(example.diagram.size))
    return [sample for sample in samples if task in (None, sample.task)]


def chat(sample: Sample) -> list[dict]:
    """A sample's prompt as transformers and TRL take it."""
    return [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": sample.prompt.text}]}]
