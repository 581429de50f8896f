"""Trains all of the reader's networks from a split that has `readings.jsonl`.

python -m diagramnet.reader.training DATA/train --out runs/reader
"""

import argparse
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import torch

from ...data.contrast import on_light_paper
from ...data.images import load_image
from ...data.readings import Reading, read_readings
from ...runtime.progress import progress
from ...tracer.infer import Tracer
from ...tracer.sheet import Sheet
from ...tracer.wiring import trace_wiring
from ..diagrams import Reader
from ..phrases import find_phrases
from . import steps
from .examples import TracedExample

HOLD_OUT_EVERY = 10
"""The text network never sees one diagram in this many, on which its confidence is then calibrated."""


def train_reader(split: Path, out: Path, pools: int, small_steps: int, seed: int = 0) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed)
    random = Random(seed)
    out.mkdir(parents=True, exist_ok=True)
    reader = Reader(Tracer(), out)
    readings = [reading for reading in read_readings(split) if reading.diagram.components]
    examples = [_traced(reader.tracer, reading) for reading in progress(readings, "Tracing")]
    seen = [example for index, example in enumerate(examples) if index % HOLD_OUT_EVERY]
    torch.set_flush_denormal(True)  # Faster, but scipy's KD-tree, which the tracer uses, crashes under it.
    steps.train_text(reader, seen, pools, random)
    torch.set_flush_denormal(False)
    steps.train_choice(reader, seen, examples[::HOLD_OUT_EVERY])
    steps.train_kinds(examples, small_steps, out)
    for example in progress(examples, "Skimming"):
        example.phrases = reader.skim(example.grey(), example.lines)
    steps.train_ports(examples, small_steps, out)
    for example in examples:
        example.find_ports(reader)
    steps.train_signs(examples, small_steps, out, random)
    steps.train_labels(examples, 2 * small_steps, out)


def _traced(tracer: Tracer, reading: Reading) -> TracedExample:
    sheet = Sheet.of(_grey(reading.image), reading.diagram.boxes)
    edges, wires = trace_wiring(tracer, sheet)
    return TracedExample(
        reading, partial(_grey, reading.image), sheet.scale, edges, wires, find_phrases(sheet)
    )


def _grey(image: Path) -> np.ndarray:
    return on_light_paper(load_image(image))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the weights")
    parser.add_argument("--pools", type=int, default=92, help="of 3,000 samples, for the text network")
    parser.add_argument("--steps", type=int, default=1500, help="for each of the small networks")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    train_reader(arguments.split, arguments.out, arguments.pools, arguments.steps, arguments.seed)


if __name__ == "__main__":
    main()
