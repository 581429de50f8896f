"""One function for each of the reader's weights files. Each may use those that come before it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from scipy.optimize import minimize

from ...data.diagram import Component
from ...data.readings import ILLEGIBLE
from ...runtime.atomic import write_json
from ...runtime.progress import progress
from ..crops import Crop, block_crop
from ..diagrams import KINDS, NODES, Reader, may_be_empty
from ..markup import comparable
from ..signs import MARK_SIDE
from ..texts import choice_probabilities, words_in
from .alignment import block_samples, label_samples
from .corpus import Corpus
from .drawn_sums import drawn_inputs
from .examples import TracedExample, kind_rows, label_rows, port_rows, sign_rows, signed_inputs
from .judges import Committee, export_scorer, fit_bags, fit_patches
from .rendered import TextSample
from .text_network import TextNetwork
from .text_training import train_pool

ALIGN_AT = 0.35
"""The share of its training after which the text network can find its own real samples."""
CHOICE_PRIOR = 0.3


def train_text(reader: Reader, examples: Sequence[TracedExample], pools: int, random: Random) -> None:
    network = TextNetwork().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    corpus = Corpus([text for example in examples for text in _transcriptions(example) if text], random)
    real = [sample for example in examples for sample in block_samples(example.grey(), example.reading, None)]
    waiting = {}
    for pool in progress(range(pools), "Training the text network"):
        if pool == round(ALIGN_AT * pools):
            network.export(reader.weights)
            real = aligned_samples(Reader(reader.tracer, reader.weights), examples)
        train_pool(network, optimizer, real, corpus, (pool / pools, (pool + 1) / pools), waiting)
    network.export(reader.weights)


def aligned_samples(reader: Reader, examples: Sequence[TracedExample]) -> list[TextSample]:
    transcriber = reader.texts.transcriber
    samples = []
    for example in examples:
        grey = example.grey()
        samples += block_samples(grey, example.reading, transcriber)
        samples += label_samples(grey, example.reading, reader.skim(grey, example.lines), transcriber)
    return samples


def train_choice(reader: Reader, seen: Sequence[TracedExample], held_out: Sequence[TracedExample]) -> None:
    """Fits the weights that choose among readings, and so calibrates them, on unseen text."""
    words = frozenset(word for example in seen for word in words_in(" ".join(_transcriptions(example))))
    cases = []
    for crop, component in _blocks(held_out):
        candidates = reader.texts.candidates(crop, may_be_empty(component))
        if candidates.texts:
            is_right = [comparable(other) == comparable(component.text) for other in candidates.texts]
            cases.append((candidates.with_words(words), np.array(is_right)))
    stored = {"weights": fit_choice(cases).round(4).tolist(), "words": " ".join(sorted(words))}
    write_json(reader.texts.choice_file, stored)


def fit_choice(cases: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    most = max(len(is_right) for _, is_right in cases)
    features = np.array([np.pad(rows, ((0, most - len(rows)), (0, 0))) for rows, _ in cases])
    right = np.array([np.pad(is_right, (0, most - len(is_right))) for _, is_right in cases])
    is_padding = ~features.any(2)

    def loss(weights: np.ndarray) -> float:
        chances = choice_probabilities(features @ weights - 99 * is_padding)  # (cases, candidates)
        truth = np.where(right.any(1), (chances * right).sum(1), 1 - chances.sum(1))
        return CHOICE_PRIOR * np.square(weights).sum() - np.log(truth + 1e-3).sum()

    return minimize(loss, np.zeros(cases[0][0].shape[1]), method="L-BFGS-B").x


def train_kinds(examples: Sequence[TracedExample], steps: int, folder: Path) -> None:
    patches, facts, kinds = kind_rows(examples)
    fit_patches(patches, facts, kinds, len(KINDS), steps).export(patches, facts, folder / "kinds.onnx")


def train_ports(examples: Sequence[TracedExample], steps: int, folder: Path) -> None:
    states = next(len(wire.states) for example in examples for wire in example.wires)
    export_scorer(fit_bags(*port_rows(examples), steps, states), folder / "ports.onnx")


def train_signs(examples: Sequence[TracedExample], steps: int, folder: Path, random: Random) -> None:
    real = signed_inputs(examples)
    rows = sign_rows(real + drawn_inputs(len(real) // 2, random))
    members = [fit_bags(*rows, 2 * steps // 3, states=MARK_SIDE**2) for _ in range(3)]
    export_scorer(Committee(members), folder / "signs.onnx")


def train_labels(examples: Sequence[TracedExample], steps: int, folder: Path) -> None:
    export_scorer(fit_bags(*label_rows(examples), steps, batch=512), folder / "labels.onnx")


def _transcriptions(example: TracedExample) -> list[str]:
    diagram = example.reading.diagram
    inside_and_beside = [
        text for component in diagram.components for text in (component.text, component.caption)
    ]
    return (
        inside_and_beside
        + [port.name for port in diagram.ports]
        + [name for _, name in example.reading.signals]
    )


def _blocks(examples: Sequence[TracedExample]) -> Iterator[tuple[Crop, Component]]:
    for example in examples:
        grey = example.grey()
        for component in example.reading.diagram.components:
            if component.kind not in NODES and component.text != ILLEGIBLE:
                yield block_crop(grey, component.box), component
