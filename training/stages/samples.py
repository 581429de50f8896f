"""The `samples` stage: every source as instruction samples, in one `datasets` table."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow.parquet
from datasets import Dataset, Features, Value, concatenate_datasets
from scipy.special import expit, logit

from ...analysis.exercises import make_questions
from ...data.diagram import Edge, Question
from ...data.images import load_image
from ...data.order import in_row_major_order
from ...data.splits import Example
from ...runtime.atomic import replacing
from ...runtime.errors import UserError
from ...runtime.progress import progress
from ...tasks.prompts import TASKS
from ...tasks.samples import Picture, Sample, diagram_samples, question_samples
from ...tracer.infer import Tracer
from ...vlm.view import View
from ..config.run import Config
from ..names import named, readings_file
from ..sources import Sources, fingerprint
from .base import base_family, base_view
from .stage import Settings, Stage, StageContext, section

logger = logging.getLogger(__name__)

SAMPLES_FILE = "samples.parquet"
_COLUMNS = Features({name: Value("string") for name in ("id", "source", "task", "sample")})
_QUESTIONS_PER_GROUP = 8
# In logits. With it, the shipped tracer misjudges as many of its training diagrams' wires as of others.
_CANDIDATE_NOISE = 2.0


def run(context: StageContext) -> None:
    dataset = build_dataset(context.config, context.sources, base_view(context.config.model))
    save_dataset(dataset, context.out)
    logger.info("samples: %s", ", ".join(f"{n} {task}" for task, n in Counter(dataset["task"]).items()))


def settings(config: Config, sources: Sources) -> Settings:
    readings = [path for path in map(readings_file, sources.real_train[:1]) if path.is_file()]
    optional = {
        "generated_questions": config.data.generated_questions,
        "readings": readings and fingerprint(map(Path.read_bytes, readings)),
    }
    return (
        section(config, "prompts")
        | {name: value for name, value in optional.items() if value}
        | {
            "train": sources.describe(sources.real_train, config.data.synthetic),
            "questions": sources.describe_questions(),
            "per_diagram": config.data.per_diagram,
            "view": asdict(base_view(config.model)),
            "seed": config.seed,
        }
    )


def check(config: Config, sources: Sources) -> None:
    if config.prompts.pointers and not (
        base_family(config.model).takes_pointers and config.model.shared_prefix
    ):
        raise UserError("prompts.pointers needs a Qwen model, and model.shared_prefix=true")
    if config.data.per_diagram.get("connection") != 0:
        sources.check_wired("the model", "train only the detector, or set data.per_diagram.connection=0")


def stored_samples(context: StageContext) -> list[Sample]:
    """For the stages that build on this one."""
    return load_samples(context.inputs["samples"], context.sources.train(context.config.data.synthetic))


def validation_samples(context: StageContext) -> list[Sample]:
    config = context.config
    return list(samples_of(config, base_view(config.model), context.sources.validation(), "validation"))


def build_dataset(config: Config, sources: Sources, view: View) -> Dataset:
    synthetic = sources.synthetic_train(config.data.synthetic)

    def from_questions() -> Iterator[Sample]:
        by_image: dict[Path | None, list[Question]] = {}
        for item in sources.questions:
            by_image.setdefault(item.image, []).append(item.question)
        for number, (image, questions) in enumerate(by_image.items()):
            for start in range(0, len(questions), _QUESTIONS_PER_GROUP):
                group = questions[start : start + _QUESTIONS_PER_GROUP]
                picture = image and Picture(image)
                yield from question_samples(
                    f"questions/{number}/{start}", group, config.prompts.reason, picture
                )

    return concatenate_datasets(
        [
            _table("real", samples_of(config, view, sources.real_train, "real")),
            _table("synthetic", samples_of(config, view, synthetic, "synthetic")),
            _table("questions", from_questions()),
        ]
    )


def samples_of(config: Config, view: View, examples: list[Example], source: str) -> Iterator[Sample]:
    caps = config.data.per_diagram
    tracer = Tracer() if config.prompts.candidates else None
    for example in progress(examples, f"{source} samples"):
        rng = random.Random(f"{config.seed}/{example.name}")
        example = _prepared(example, config, rng)
        traced = tracer.candidates(load_image(example.image), example.diagram.boxes) if tracer else []
        if source != "validation":
            traced = degraded(traced, rng)
        assert example.diagram.size
        samples = diagram_samples(example, view.frame(example.diagram.size), config.prompts, traced)
        for task in TASKS:
            own = [sample for sample in samples if sample.task == task]
            cap = caps.get(task)
            yield from own if cap is None or cap >= len(own) else rng.sample(own, cap)


def _prepared(example: Example, config: Config, rng: random.Random) -> Example:
    """In row-major order, with its true names, and with generated questions if it has none of its own."""
    data = config.data
    asks = example.diagram.questions or data.generated_questions
    if data.per_diagram.get("listing") == data.per_diagram.get("localization") == 0 and not asks:
        # Reading names is slow, and Connection has no use for them.
        return replace(example, diagram=in_row_major_order(example.diagram))
    diagram = named(example).diagram
    if data.generated_questions and not diagram.questions:
        questions = make_questions(diagram, data.generated_questions, rng.choice(config.synth.languages), rng)
        diagram = replace(diagram, questions=questions)
    return replace(example, diagram=diagram)


def degraded(traced: Sequence[Edge], rng: random.Random) -> list[Edge]:
    """The tracer may have learnt a training diagram. Noise makes it as fallible there as on new ones."""
    return [
        replace(edge, confidence=float(expit(logit(edge.confidence) + rng.gauss(0, _CANDIDATE_NOISE))))
        for edge in traced
    ]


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
