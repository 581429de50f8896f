"""The diagrams and questions that a run's config names, each read and checked once."""

import hashlib
import json
import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..data.images import find_images, image_size
from ..data.labels import read_diagram
from ..data.questions import QuestionItem, read_question_file
from ..data.splits import Example, name_some, read_split, unwired_names, write_example
from ..data.synth.config import SynthConfig
from ..data.synth.generator import generate
from ..labeling.duplicates import refuse_copies
from ..runtime.errors import UserError
from ..runtime.machine import usable_cores
from ..runtime.parallel import map_in_processes
from ..runtime.progress import counted
from .config.compose import plain
from .config.run import Config

logger = logging.getLogger(__name__)

_MOST_VALIDATED = 100
_ALWAYS_HELD_OUT = ("public", "test")
# Starting a process costs about as much as drawing a third of these.
_DIAGRAMS_PER_PROCESS = 150


@dataclass
class Sources:
    config: Config
    _drawn: dict[str, list[Example]] = field(default_factory=dict, init=False)

    @cached_property
    def real_train(self) -> list[Example]:
        data = self.config.data
        return self._subset(self._read("data.train_split", data.train_split), data.train_limit)

    @cached_property
    def real_val(self) -> list[Example]:
        data = self.config.data
        return self._subset(self._read("data.val_split", data.val_split), data.val_limit)

    @cached_property
    def real_eval(self) -> list[Example]:
        split = self.config.eval.split
        return (
            self._subset(self._read("eval.split", split), self.config.data.val_limit)
            if split
            else self.real_val
        )

    @cached_property
    def questions(self) -> list[QuestionItem]:
        return [item for path in self.config.data.questions for item in _answered_questions(path)]

    def synthetic(self, split: str, count: int) -> list[Example]:
        config = self.config
        if len(self._drawn.get(split, ())) < count:
            root = config.run.dir / "synth"
            self._drawn[split] = _synthetic_examples(root, split, count, config.seed, config.synth)
        return self._drawn.get(split, [])[:count]

    def mixed_in(self, own: int) -> int:
        """How many synthetic diagrams a stage gets that asks for `own`. With no real ones it needs some."""
        return own if self.config.data.root else own or self.config.data.synthetic

    def synthetic_train(self, count: int) -> list[Example]:
        """Less any that `data.root` holds too, or that equal a validation diagram, as small ones can."""
        taken = {example.name for example in self.real_train}
        held = set() if self.real_val else {example.image.read_bytes() for example in self.val()}
        return [
            example
            for example in self.synthetic("train", count)
            if example.name not in taken and not (held and example.image.read_bytes() in held)
        ]

    def train(self, synthetic: int) -> list[Example]:
        return self.real_train + self.synthetic_train(synthetic)

    def val(self) -> list[Example]:
        return self.real_val or self.synthetic("val", self.config.data.synthetic_val)

    def validation(self) -> list[Example]:
        """What trainers choose their checkpoint on. Synthetic ones are not those that `eval` scores."""
        if self.real_val:
            return self._subset(self.real_val, _MOST_VALIDATED)
        return self.synthetic("dev", min(self.config.data.synthetic_val, _MOST_VALIDATED))

    def evaluation(self) -> list[Example]:
        return self.real_eval or self.val()

    def describe(self, real: Sequence[Example], synthetic: int) -> dict[str, Any]:
        """What identifies some data wherever it lies. Synthetic diagrams need not exist yet."""
        description: dict[str, Any] = {"real": len(real), "synthetic": synthetic}
        if real:
            description["fingerprint"] = fingerprint(part for example in real for part in _content(example))
        if synthetic:
            description["synth"] = plain(self.config.synth) | {"seed": self.config.seed}
        return description

    def describe_splits(self, own_synthetic: int) -> dict[str, Any]:
        train = self.describe(self.real_train, self.mixed_in(own_synthetic))
        return {"train": train, "val": self.describe_held_out(self.real_val)}

    def describe_held_out(self, real: Sequence[Example]) -> dict[str, Any]:
        return self.describe(real, 0 if real else self.config.data.synthetic_val)

    def describe_questions(self) -> str:
        return fingerprint(
            repr(astuple(item.question)).encode() + (item.image.read_bytes() if item.image else b"")
            for item in self.questions
        )

    def refuse_copies(self) -> None:
        """Stop if a training image copies one that is held out, whether or not this run scores it."""
        data = self.config.data
        if data.root is None:
            return
        splits = {split for split in (data.val_split, self.config.eval.split, *_ALWAYS_HELD_OUT) if split}
        folders = [data.root / split / "images" for split in sorted(splits)]
        held_out = [image for folder in folders if folder.is_dir() for image in find_images(folder)]
        asked_about = {item.image for item in self.questions if item.image}
        refuse_copies([*(example.image for example in self.real_train), *sorted(asked_about)], held_out)

    def check_wired(self, learner: str, remedy: str, *, with_val: bool = False) -> None:
        """Name the labels that `learner` will pass over, and stop if that leaves a split without an edge."""
        data = self.config.data
        splits = {data.train_split: self.real_train} | ({data.val_split: self.real_val} if with_val else {})
        for split, examples in splits.items():
            unwired = unwired_names({example.name: example.diagram for example in examples})
            if not unwired:
                continue
            if not any(example.diagram.edges and example.diagram.is_wired for example in examples):
                raise UserError(
                    f"no label in {data.root}/{split} has all its edges, so {learner} cannot learn any. "
                    f"Imported boxes come without edges: add them with `diagramnet review`, or {remedy}."
                )
            logger.warning(
                "%s learns no connections from the labels in %s that are not wired: %s",
                learner,
                split,
                name_some(unwired),
            )

    def _read(self, key: str, split: str | None) -> list[Example]:
        root = self.config.data.root
        if root is None or split is None:
            return []
        if not root.is_dir():
            raise UserError(f"data.root: there is no folder {root}")
        if not (root / split).is_dir():
            inside = ", ".join(sorted(path.name for path in root.glob("[!.]*") if path.is_dir())) or "none"
            raise UserError(f"{key}: there is no folder {root / split}. The folders in data.root: {inside}.")
        return read_split(root / split)

    def _subset(self, examples: list[Example], limit: int | None) -> list[Example]:
        if limit is None or limit >= len(examples):
            return examples
        return sorted(random.Random(self.config.seed).sample(examples, limit), key=lambda item: item.name)


def _synthetic_examples(root: Path, split: str, count: int, seed: int, config: SynthConfig) -> list[Example]:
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


def fingerprint(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def _content(example: Example) -> tuple[bytes, bytes]:
    diagram = example.diagram
    label = [
        example.name,
        [(component.name, component.box) for component in diagram.components],
        [(edge.source, edge.target) for edge in diagram.edges],
        [astuple(question) for question in diagram.questions],
    ]
    return example.image.read_bytes(), json.dumps(label).encode()


def _answered_questions(path: Path) -> list[QuestionItem]:
    items = read_question_file(path)
    for number, item in enumerate(items, 1):
        if not item.question.answer:
            raise UserError(f"{path}: question {number} has no answer to train on")
        if item.image:
            image_size(item.image)
    return items
