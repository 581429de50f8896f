"""Each stage's work, wired to its config and folders. Model libraries load only when a stage runs."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ..rewards.compound import reward
from ..runtime import ranks
from ..tasks.samples import Sample
from ..vlm.checkpoint import store_prompts
from .config import TrainConfig
from .settings import SMALL_MODEL
from .work import Work, base_view

logger = logging.getLogger(__name__)


def run_synth(work: Work) -> None:
    config = work.config
    most = max(config.data.synthetic, config.detector.synthetic, config.tracer.synthetic)
    for split, count in {"train": most, "val": config.data.synthetic_val if most else 0}.items():
        work.sources.synthetic(split, count)


def run_detector(work: Work) -> None:
    from ..detector.train import train_detector

    config = work.config.detector
    train = work.sources.train(work.sources.mixed_in(config.synthetic))
    train_detector(config, train, work.sources.val(), work.out, work.tracker.log)


def run_tracer(work: Work) -> None:
    from ..tracer.train import train_tracer

    config = work.config.tracer
    train = work.sources.train(work.sources.mixed_in(config.synthetic))
    train_tracer(config, train, work.sources.val(), work.out, work.tracker.log)


def run_samples(work: Work) -> None:
    from .dataset import build_dataset, save_dataset

    dataset = build_dataset(work.config, work.sources, base_view(work.config.model))
    save_dataset(dataset, work.out)
    logger.info("samples: %s", ", ".join(f"{n} {task}" for task, n in Counter(dataset["task"]).items()))


def run_base(work: Work) -> None:
    """Any other model stays where it is, and the stage's record pins which one it was."""
    if work.config.model.name == SMALL_MODEL:
        from ..vlm.small import build_small_model

        texts = (text for sample in _samples(work) for text in (sample.prompt.text, sample.target))
        build_small_model(work.config.small, texts, work.out / "model")


def run_sft(work: Work) -> None:
    from .sft import train_sft

    _fine_tune(train_sft, work.config.sft, work)


def run_mine(work: Work) -> None:
    from ..vlm.local import LocalModel
    from .mine import mine

    config = work.config
    examples = {example.name: example for example in work.sources.train(config.data.synthetic)}
    model = LocalModel(work.latest_model())
    mine(config.mine, config.reward, model, _samples(work), examples, work.out, work.tracker)


def run_grpo(work: Work) -> None:
    from .mine import read_hard_ids

    config, hard = work.config, read_hard_ids(work.inputs["mine"])
    samples = [sample for sample in _samples(work) if sample.id in hard]
    if config.grpo.backend == "verl":
        from .verl.train import train_verl

        train_verl(config, work.latest_model(), samples, work.out, work.tracker)
        _store_prompts(work)
        return
    from .grpo import train_grpo

    train_grpo(
        config.grpo,
        work.latest_model(),
        samples,
        partial(reward, weights=config.reward),
        work.out,
        work.tracker,
        config.deepspeed,
        config.checkpoint,
    )
    _store_prompts(work)


def run_lora(work: Work) -> None:
    from .lora import train_lora

    _fine_tune(train_lora, work.config.lora, work)


def run_eval(work: Work) -> None:
    from .evaluate import evaluate

    evaluate(work)


def _fine_tune(train: Callable[..., Path], own: TrainConfig, work: Work) -> None:
    config = work.config
    train(
        own, work.latest_model(), _samples(work), work.out, work.tracker, config.deepspeed, config.checkpoint
    )
    _store_prompts(work)


def _store_prompts(work: Work) -> None:
    ranks.on_main(lambda: store_prompts(work.out, asdict(work.config.prompts)))


def _samples(work: Work) -> list[Sample]:
    from .dataset import load_samples

    return load_samples(work.inputs["samples"], work.sources.train(work.config.data.synthetic))
