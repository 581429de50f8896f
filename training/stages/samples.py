"""The `samples` stage: every source as instruction samples, in one `datasets` table."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow.parquet
from datasets import Dataset, Features, Value, concatenate_datasets

from ...data.diagram import Question
from ...data.splits import Example
from ...runtime.atomic import replacing
from ...runtime.progress import progress
from ...tasks.prompts import TASKS, Task
from ...tasks.samples import Picture, Sample, diagram_samples, question_samples
from ...vlm.view import View
from ..config.run import Config
from ..names import named
from ..sources import Sources
from .base import base_view
from .stage import Settings, Stage, StageContext, section

logger = logging.getLogger(__name__)

SAMPLES_FILE = "samples.parquet"
_COLUMNS = Features({name: Value("string") for name in ("id", "source", "task", "sample")})
_QUESTIONS_PER_GROUP = 8


def run(context: StageContext) -> None:
    dataset = build_dataset(context.config, context.sources, base_view(context.config.model))
    save_dataset(dataset, context.out)
    logger.info("samples: %s", ", ".join(f"{n} {task}" for task, n in Counter(dataset["task"]).items()))


def settings(config: Config, sources: Sources) -> Settings:
    return section(config, "prompts") | {
        "train": sources.describe(sources.real_train, config.data.synthetic),
        "questions": sources.describe_questions(),
        "per_diagram": config.data.per_diagram,
        "view": asdict(base_view(config.model)),
        "seed": config.seed,
    }


def check(config: Config, sources: Sources) -> None:
    if config.data.per_diagram.get("connection") != 0:
        sources.check_wired("the model", "train only the detector, or set data.per_diagram.connection=0")


def stored_samples(context: StageContext) -> list[Sample]:
    """For the stages that build on this one."""
    return load_samples(context.inputs["samples"], context.sources.train(context.config.data.synthetic))


def build_dataset(config: Config, sources: Sources, view: View) -> Dataset:
    prompts = config.prompts

    def from_diagrams(source: str, examples: list[Example]) -> Iterator[Sample]:
        for example in progress(examples, f"{source} samples"):
            assert example.diagram.size
            frame = view.frame(example.diagram.size)
            samples = diagram_samples(named(example), frame, prompts)
            yield from _capped(
                samples, config.data.per_diagram, random.Random(f"{config.seed}/{example.name}")
            )

    def from_questions() -> Iterator[Sample]:
        by_image: dict[Path | None, list[Question]] = {}
        for item in sources.questions:
            by_image.setdefault(item.image, []).append(item.question)
        for number, (image, questions) in enumerate(by_image.items()):
            for start in range(0, len(questions), _QUESTIONS_PER_GROUP):
                group = questions[start : start + _QUESTIONS_PER_GROUP]
                picture = image and Picture(image)
                yield from question_samples(f"questions/{number}/{start}", group, prompts.reason, picture)

    return concatenate_datasets(
        [
            _table("real", from_diagrams("real", sources.real_train)),
            _table("synthetic", from_diagrams("synthetic", sources.synthetic_train(config.data.synthetic))),
            _table("questions", from_questions()),
        ]
    )


def _capped(samples: list[Sample], caps: Mapping[Task, int | None], rng: random.Random) -> Iterator[Sample]:
    for task in TASKS:
        own = [sample for sample in samples if sample.task == task]
        cap = caps.get(task)
        yield from own if cap is None or cap >= len(own) else rng.sample(own, cap)


def _table(source: str, samples: Iterable[Sample]) -> Dataset:
    rows = [(sample.id, source, sample.task, sample.to_json()) for sample in samples]
    return Dataset.from_dict({name: [row[i] for row in rows] for i, name in enumerate(_COLUMNS)}, _COLUMNS)


def save_dataset(dataset: Dataset, folder: Path) -> None:
    with replacing(folder / SAMPLES_FILE) as draft:
        pyarrow.parquet.write_table(dataset.data.table, draft)


def load_samples(folder: Path, examples: Iterable[Example]) -> list[Sample]:
    """The stored samples, pointing to where their images lie now: runs and data get moved."""
    images = {example.name: example.image for example in examples}
    rows = pyarrow.parquet.read_table(folder / SAMPLES_FILE, columns=["sample"])["sample"].to_pylist()
    return [
        replace(sample, picture=replace(sample.picture, path=images[sample.diagram]))
        if sample.picture and sample.diagram in images
        else sample
        for sample in map(Sample.from_json, rows)
    ]


STAGE = Stage(run, settings, check=check, trains=False, tracked=False)
