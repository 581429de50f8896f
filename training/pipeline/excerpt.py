"""A few of a run's diagrams that stand for all of them: a seeded sample, and the largest."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from ...data.images import image_size
from ...data.splits import Example
from ...tasks.prompts import Task
from ...tasks.samples import Sample
from ...vlm.view import View
from ..config.run import Config
from ..sources import Sources
from ..trainers.batches import group_by_picture

# Rough sizes in tokens, which serve only to rank diagrams.
_PIXELS_IN_A_TOKEN = 28 * 28
_CHARACTERS_IN_A_TOKEN = 3
_TOKENS_FOR_A_SAMPLE = 20
_SAMPLES_FOR_A_COMPONENT = 3


@dataclass(frozen=True)
class Excerpt:
    whole: Sources
    part: Sources
    """Its config is the run's, with few synthetic diagrams and a run folder of its own."""
    view: View
    added: frozenset[str]
    """The diagrams that are in it for their size alone, and so stand for no others."""

    def stands_for(self, diagram: str) -> float:
        """How many diagrams of the whole run this one counts as."""
        if diagram in self.added:
            return 0.0
        if any(example.name == diagram for example in self.part.real_train):
            return len(self.whole.real_train) / (len(self.part.real_train) - len(self.added))
        if diagram.startswith("questions/"):
            return len(self.whole.questions) / len(self.part.questions)
        return self.whole.config.data.synthetic / self.part.config.data.synthetic


@dataclass(frozen=True)
class Workload:
    """What a trainer is tried on."""

    typical: list[list[Sample]]
    """Trees of samples, those nearest the mean size first."""
    largest: list[list[Sample]]
    """The same, largest first."""
    trees: int
    """How many the whole run has."""


def take_excerpt(whole: Sources, view: View, folder: Path, size: int, held_out: int) -> Excerpt:
    """`size` diagrams of each source and as many of the largest, with `held_out` to validate on."""
    config = whole.config
    rng = random.Random(config.seed)

    def some(items: Sequence, count: int) -> list:
        return [items[index] for index in sorted(rng.sample(range(len(items)), min(count, len(items))))]

    sampled = some(whole.real_train, size)
    names = {example.name for example in sampled}
    by_size = sorted(whole.real_train, key=lambda example: _diagram_tokens(example, view), reverse=True)
    added = [example for example in by_size[:size] if example.name not in names]
    part = Sources(_scaled_down(config, folder, size, held_out))
    part.real_train = sampled + added
    part.real_val = some(whole.real_val, held_out)
    part.real_eval = some(whole.real_eval, held_out)
    part.questions = some(whole.questions, 8 * size)
    return Excerpt(whole, part, view, frozenset(example.name for example in added))


def workload(excerpt: Excerpt, samples: Sequence[Sample], tasks: Collection[Task]) -> Workload:
    trees = group_by_picture([sample for sample in samples if sample.task in tasks])
    counts = [excerpt.stands_for(tree[0].diagram) for tree in trees]
    sizes = [_tree_tokens(tree, excerpt.view) for tree in trees]
    mean = fmean(sizes, counts) if any(counts) else 0
    typical = sorted(range(len(trees)), key=lambda index: abs(sizes[index] - mean))
    largest = sorted(range(len(trees)), key=lambda index: -sizes[index])
    count = max(len(trees), round(sum(counts)))
    return Workload([trees[index] for index in typical], [trees[index] for index in largest], count)


def _scaled_down(config: Config, folder: Path, size: int, held_out: int) -> Config:
    data = config.data
    return replace(
        config,
        run=replace(config.run, dir=folder),
        data=replace(
            data, synthetic=min(data.synthetic, size), synthetic_val=min(data.synthetic_val, held_out)
        ),
        detector=replace(config.detector, synthetic=min(config.detector.synthetic, size)),
        tracking=replace(config.tracking, mode="disabled"),
    )


def _diagram_tokens(example: Example, view: View) -> float:
    diagram = example.diagram
    samples = _SAMPLES_FOR_A_COMPONENT * len(diagram.components)
    characters = sum(len(repr(question)) for question in diagram.questions)
    return _tokens(view.resized(diagram.size or image_size(example.image)), samples, characters)


def _tree_tokens(tree: Sequence[Sample], view: View) -> float:
    picture = tree[0].picture
    # Prompts mostly share their text, and so count once.
    characters = max(len(sample.prompt.text) for sample in tree) + sum(len(sample.target) for sample in tree)
    return _tokens(view.resized(image_size(picture.path)) if picture else (0, 0), len(tree), characters)


def _tokens(size: tuple[int, int], samples: int, characters: int) -> float:
    picture = size[0] * size[1] / _PIXELS_IN_A_TOKEN
    return picture + samples * _TOKENS_FOR_A_SAMPLE + characters / _CHARACTERS_IN_A_TOKEN
