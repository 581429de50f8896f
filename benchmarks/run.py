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
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workload import (
    ANSWER_TOKENS,
    MAX_PIXELS,
    SCALED_DOWN_QWEN,
    SMOLVLM,
    Measurement,
    Workload,
    across_sizes,
    real_split,
    samples_of,
    timed,
)

from diagramnet.data.splits import Example
from diagramnet.runtime.atomic import write_json
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.machine import usable_cores
from diagramnet.tasks.samples import Sample
from diagramnet.vlm.checkpoint import family_view, read_view
from diagramnet.vlm.config import ModelConfig


@dataclass(frozen=True)
class Benchmark:
    ours: str
    baseline: str
    limit: str | None
    task: str | None
    batch_sizes: tuple[int, ...]


BENCHMARKS = {
    "sft": Benchmark("train_steps.sft_ours", "train_steps.sft_baseline", "limits.sft", None, (1, 2, 4)),
    "grpo": Benchmark("train_steps.grpo_ours", "train_steps.grpo_baseline", "limits.grpo", None, (2, 4, 8)),
    "decode": Benchmark(
        "inference.decode_ours", "inference.decode_baseline", "limits.decode", "connection", (4, 16)
    ),
    "recognize": Benchmark("run.recognize_ours", "inference.recognize_baseline", None, "connection", (4, 16)),
}
# As in the `paper` preset, which keeps 6,000 samples of about 2,000 diagrams.
_MINED_FROM_A_DIAGRAM = 3
_SUMMARY = (
    "{ratio:.1f}x on {samples} samples. Ours {ours_s:.2f} s and {ours_peak_mb:.0f} MB; "
    "baseline {baseline_s:.2f} s and {baseline_peak_mb:.0f} MB at batch size {baseline_batch_size}."
)


def main() -> None:
    options = _parser().parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    examples = _in_own_process(
        "run.read_names", across_sizes(real_split("val"), options.diagrams, options.seed)
    )
    results = {}
    for name in options.names:
        benchmark = BENCHMARKS[name]
        with tempfile.TemporaryDirectory() as scratch:
            work = _workload(benchmark, examples, options, Path(scratch))
            if name == "grpo":
                work = replace(work, trees=_in_own_process("run.mined", work))
            result = compare(benchmark, work, options.batch_sizes or benchmark.batch_sizes)
        share = (
            f" {result['limit_s'] / result['ours_s']:.0%} of the limit's speed." if benchmark.limit else ""
        )
        print(f"{name}: {_SUMMARY.format(**result)}{share}", flush=True)
        results[name] = result
        if options.json:
            write_json(options.json, results)


def compare(benchmark: Benchmark, work: Workload, batch_sizes: Sequence[int]) -> dict[str, Any]:
    """Of several batch sizes, one run each picks the baseline's best."""
    ours = _in_own_process(benchmark.ours, work)
    trials = batch_sizes if len(batch_sizes) > 1 else ()
    tried = {
        size: _in_own_process(benchmark.baseline, replace(work, runs=1), size).seconds for size in trials
    }
    best = min(tried, key=tried.__getitem__, default=batch_sizes[0])
    baseline = _in_own_process(benchmark.baseline, work, best)
    return {
        "ours_s": ours.seconds,
        "baseline_s": baseline.seconds,
        "ratio": baseline.seconds / ours.seconds,
        "limit_s": benchmark.limit and _in_own_process(benchmark.limit, work).seconds,
        "ours_cpu_s": ours.cpu_seconds,
        "baseline_cpu_s": baseline.cpu_seconds,
        "ours_peak_mb": ours.peak_mb,
        "baseline_peak_mb": baseline.peak_mb,
        "baseline_batch_size": best,
        "baseline_s_by_batch_size": tried,
        "diagrams": [example.name for example in work.examples],
        "samples": len(work.samples),
        "threads": work.threads,
    }


def recognize_ours(work: Workload) -> Measurement:
    """From the file to a graph with names. It lives here because it must not import torch."""
    from diagramnet.workflow import recognize

    recognize(work.examples[0].image, threads=work.threads)  # This loads the models, and caches no result.
    return timed(work, lambda: [recognize(example.image, threads=work.threads) for example in work.examples])


def mined(work: Workload) -> list[list[Sample]]:
    """The samples that the `mine` stage selects with this model."""
    from diagramnet.runtime.tracking import Tracker
    from diagramnet.training.config.compose import load_config
    from diagramnet.training.stages.mine import mine, read_hard_ids
    from diagramnet.vlm.local import LocalModel

    most = _MINED_FROM_A_DIAGRAM * len(work.trees)
    config = load_config([f"mine.max_samples={most}", f"grpo.max_new_tokens={ANSWER_TOKENS}"])
    examples = {example.name: example for example in work.examples}
    mine(config, LocalModel(work.model), work.samples, examples, work.scratch, Tracker())
    hard = read_hard_ids(work.scratch)
    trees = ([sample for sample in tree if sample.id in hard] for tree in work.trees)
    return [tree for tree in trees if tree]


def read_names(examples: list[Example]) -> list[Example]:
    from diagramnet.training.names import named

    return [named(example) for example in examples]


def build_qwen(texts: list[str], folder: Path) -> Path:
    from diagramnet.vlm.small import build_small_model

    return build_small_model(SCALED_DOWN_QWEN, texts, folder)


def _workload(
    benchmark: Benchmark, examples: list[Example], options: argparse.Namespace, scratch: Path
) -> Workload:
    model = ModelConfig(SMOLVLM, options.dtype, max_pixels=MAX_PIXELS)
    view = family_view("qwen2_5_vl", model) if options.model == "qwen" else read_view(model)
    trees = [samples_of(example, view, benchmark.task) for example in examples]
    if options.model == "qwen":
        texts = [text for tree in trees for sample in tree for text in (sample.prompt.text, sample.target)]
        model = replace(model, name=str(_in_own_process("run.build_qwen", texts, scratch / "qwen")))
    return Workload(model, examples, trees, options.threads, scratch, options.runs)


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
    parser.add_argument("--diagrams", type=int, default=4, help="how many of val/, across its sizes")
    parser.add_argument("--seed", type=int, default=0, help="which ones")
    parser.add_argument("--runs", type=int, default=3, help="the median of these counts")
    parser.add_argument("--batch-sizes", type=int, nargs="+", help="the baseline's fastest of these counts")
    parser.add_argument("--dtype", choices=("auto", "float32", "bfloat16"), default="auto")
    parser.add_argument("--threads", type=int, default=usable_cores())
    return parser


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
