"""Time diagramnet against what a user would run instead, on real diagrams.

    DIAGRAMNET_SHARED=... uv run benchmarks/run.py sft grpo decode recognize --json speed.json

Each side runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workload import (
    MAX_PIXELS,
    SCALED_DOWN_QWEN,
    SMOLVLM,
    Measurement,
    Stopwatch,
    Workload,
    real_split,
    samples_of,
    typical_diagrams,
)

from diagramnet.data.splits import Example
from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.machine import usable_cores
from diagramnet.vlm.checkpoint import family_view, read_view
from diagramnet.vlm.config import ModelConfig


@dataclass(frozen=True)
class Benchmark:
    ours: str
    baseline: str
    task: str | None
    diagrams: int
    batch_sizes: tuple[int, ...]
    questions: int | None = None


BENCHMARKS = {
    "sft": Benchmark("train_steps.sft_ours", "train_steps.sft_baseline", None, 1, (1, 2)),
    "grpo": Benchmark(
        "train_steps.grpo_ours", "train_steps.grpo_baseline", "connection", 1, (1, 2), questions=2
    ),
    "decode": Benchmark("inference.decode_ours", "inference.decode_baseline", "connection", 4, (8,)),
    "recognize": Benchmark("run.recognize_ours", "inference.recognize_baseline", "connection", 3, (1,)),
}
_SUMMARY = (
    "{ratio:.1f}x on {samples} samples. Ours {ours_s:.2f} s and {ours_peak_mb:.0f} MB; "
    "baseline {baseline_s:.2f} s and {baseline_peak_mb:.0f} MB at batch size {baseline_batch_size}."
)


def main() -> None:
    options = _parser().parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    train, results = real_split("train"), {}
    for name in options.names:
        given = {key: getattr(options, key) for key in ("diagrams", "batch_sizes", "questions")}
        benchmark = replace(BENCHMARKS[name], **{key: value for key, value in given.items() if value})
        with tempfile.TemporaryDirectory() as scratch:
            results[name] = result = compare(benchmark, _workload(benchmark, train, options, Path(scratch)))
        print(f"{name}: {_SUMMARY.format(**result)}", flush=True)
        if options.json:
            write_json(options.json, results)


def compare(benchmark: Benchmark, work: Workload) -> dict[str, Any]:
    ours = _in_own_process(benchmark.ours, work)
    tried = {size: _in_own_process(benchmark.baseline, work, size) for size in benchmark.batch_sizes}
    best = min(tried, key=lambda size: tried[size].seconds)
    return {
        "ours_s": ours.seconds,
        "baseline_s": tried[best].seconds,
        "ratio": tried[best].seconds / ours.seconds,
        "ours_cpu_s": ours.cpu_seconds,
        "baseline_cpu_s": tried[best].cpu_seconds,
        "ours_peak_mb": ours.peak_mb,
        "baseline_peak_mb": tried[best].peak_mb,
        "baseline_batch_size": best,
        "baseline_by_batch_size": {size: vars(measured) for size, measured in tried.items()},
        "diagrams": [example.name for example in work.examples],
        "samples": len(work.samples),
        "threads": work.threads,
    }


def recognize_ours(work: Workload) -> Measurement:
    """From the file to a graph with names. It lives here because it must not import torch."""
    from diagramnet.workflow import recognize

    recognize(work.examples[0].image, threads=work.threads)  # This loads the models, and caches no result.
    watch = Stopwatch()
    for example in work.examples:
        recognize(example.image, threads=work.threads)
    return watch.read()


def read_names(examples: list[Example]) -> list[Example]:
    from diagramnet.training.names import named

    return [named(example) for example in examples]


def build_qwen(texts: list[str], folder: Path) -> Path:
    from diagramnet.vlm.small import build_small_model

    return build_small_model(SCALED_DOWN_QWEN, texts, folder)


def _workload(
    benchmark: Benchmark, train: list[Example], options: argparse.Namespace, scratch: Path
) -> Workload:
    examples = _in_own_process("run.read_names", typical_diagrams(train, benchmark.diagrams))
    model = ModelConfig(SMOLVLM, options.dtype, max_pixels=MAX_PIXELS)
    view = family_view("qwen2_5_vl", model) if options.model == "qwen" else read_view(model)
    trees = [samples_of(example, view, benchmark.task)[: benchmark.questions] for example in examples]
    if options.model == "qwen":
        texts = [text for tree in trees for sample in tree for text in (sample.prompt.text, sample.target)]
        model = replace(model, name=str(_in_own_process("run.build_qwen", texts, scratch / "qwen")))
    return Workload(model, examples, trees, options.threads, scratch)


def _in_own_process(function: str, *arguments: object) -> Any:
    """Set-up runs this way too, as a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, function, *arguments).result()


def _call(function: str, *arguments: object) -> Any:
    module, _, name = function.rpartition(".")
    return getattr(importlib.import_module(module), name)(*arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", choices=BENCHMARKS)
    parser.add_argument("--json", type=Path, help="write the results to this file")
    parser.add_argument("--model", choices=("smolvlm", "qwen"), default="smolvlm", help="qwen is scaled down")
    parser.add_argument("--diagrams", type=int, help="how many diagrams of median size")
    parser.add_argument("--questions", type=int, help="the most samples from one diagram")
    parser.add_argument("--batch-sizes", type=int, nargs="+", help="the baseline's fastest of these counts")
    parser.add_argument("--dtype", choices=("auto", "float32", "bfloat16"), default="auto")
    parser.add_argument("--threads", type=int, default=usable_cores())
    return parser


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
