"""Whole training steps, ours and stock TRL's, with every weight trained and all diagrams in one step."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import trl
from datasets import Dataset, Image
from inference import stock_backbone
from transformers import PrinterCallback, TrainerCallback
from workload import ANSWER_TOKENS, Measurement, Stopwatch, Workload, chat, median_run

from diagramnet.conf.cluster import CheckpointConfig
from diagramnet.rewards.compound import reward
from diagramnet.training.config.compose import load_config
from diagramnet.training.config.trainers import GrpoConfig, TrainConfig
from diagramnet.training.stages.grpo import TreeGrpoTrainer, grpo_arguments
from diagramnet.training.stages.sft import SFT_ARGUMENTS, TreeSftTrainer
from diagramnet.training.trainers.base import loaded_for_training
from diagramnet.training.trainers.job import TrainingJob
from diagramnet.vlm.backbone import Backbone

NEVER_SAVE = CheckpointConfig(every_minutes=1e9)
GRPO = GrpoConfig(group_size=8, max_new_tokens=ANSWER_TOKENS, skip_no_signal=False, no_signal_patience=0)


class StepTimer(TrainerCallback):
    """Times each epoch, which is one step, with its data loading."""

    def __init__(self) -> None:
        self.runs: list[Measurement] = []

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        # Allocate Adam's state now, so that the first step needs the memory of any later one.
        for parameter in kwargs["model"].parameters():
            parameter.grad = torch.zeros_like(parameter)
        kwargs["optimizer"].step()
        kwargs["model"].zero_grad()

    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        self._watch = Stopwatch()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        self.runs.append(self._watch.read())


def sft_ours(work: Workload) -> Measurement:
    config = TrainConfig(epochs=work.runs, diagrams_per_device=len(work.trees))
    job = TrainingJob(work.model, work.samples, work.scratch, checkpoint=NEVER_SAVE)
    with loaded_for_training(config, job, trl.SFTConfig, **SFT_ARGUMENTS) as (
        backbone,
        args,
    ):
        return _timed(TreeSftTrainer(backbone, args, config, job))


def sft_baseline(work: Workload, batch_size: int) -> Measurement:
    # In order, samples of one task share a batch, which spares the baseline most padding.
    return _timed(stock_sft(work, batch_size, len(work.samples), train_sampling_strategy="sequential"))


def stock_sft(work: Workload, batch_size: int, step_size: int, **arguments: Any) -> Any:
    backbone = stock_backbone(work, weights_dtype=torch.float32)
    answers = [[{"role": "assistant", "content": [{"type": "text", "text": s.target}]}] for s in work.samples]
    rows = _dataset(work, backbone, completion=answers)
    args = trl.SFTConfig(
        **_stock_arguments(work, backbone, batch_size, step_size) | arguments, max_length=None
    )
    processor = backbone.encoder.processor
    return trl.SFTTrainer(backbone.model, args, train_dataset=rows, processing_class=processor)


def grpo_ours(work: Workload) -> Measurement:
    config = replace(GRPO, epochs=work.runs, diagrams_per_device=len(work.trees))
    grade = partial(reward, weights=load_config([]).reward)
    job = TrainingJob(work.model, work.samples, work.scratch, checkpoint=NEVER_SAVE)
    with loaded_for_training(config, job, trl.GRPOConfig, **grpo_arguments(GRPO)) as loaded:
        backbone, args = loaded
        backbone.placeholders.extend(backbone.model.generation_config.eos_token_id)  # Never sampled.
        return _timed(TreeGrpoTrainer(backbone, args, config, job, grade))


def grpo_baseline(work: Workload, batch_size: int) -> Measurement:
    backbone = stock_backbone(work, weights_dtype=torch.float32)
    weights = load_config([]).reward
    samples = work.samples

    def grade(completions: list, index: list[int], **_: Any) -> list[float | None]:
        texts = (completion[0]["content"] for completion in completions)
        return [reward(samples[i], text, weights)["total"] for i, text in zip(index, texts, strict=True)]

    args = trl.GRPOConfig(
        **_stock_arguments(work, backbone, batch_size, len(work.samples) * GRPO.group_size),
        **grpo_arguments(GRPO) | {"steps_per_generation": None},
        generation_kwargs={"min_new_tokens": ANSWER_TOKENS, "suppress_tokens": backbone.placeholders},
    )
    rows = _dataset(work, backbone, index=list(range(len(samples))))
    processor = backbone.encoder.processor
    return _timed(trl.GRPOTrainer(backbone.model, grade, args, rows, processing_class=processor))


def train(trainer: Any) -> None:
    trainer.remove_callback(PrinterCallback)
    if isinstance(trainer, TreeSftTrainer | TreeGrpoTrainer):
        trainer.fit()
        assert trainer.backbone.shared_prefix
    else:
        trainer.train()


def _timed(trainer: Any) -> Measurement:
    timer = StepTimer()
    trainer.add_callback(timer)
    train(trainer)
    return median_run(timer.runs)


def _dataset(work: Workload, backbone: Backbone, **columns: list) -> Dataset:
    """The baseline gets its images already resized, outside the time measured."""
    pictures = {sample.picture for sample in work.samples}
    images = {p: Image().encode_example(backbone.encoder.resize(p.load())) for p in pictures if p}
    columns["prompt"] = [chat(sample) for sample in work.samples]
    columns["image"] = [images[sample.picture] for sample in work.samples if sample.picture]
    return Dataset.from_dict(columns).cast_column("image", Image())


def _stock_arguments(work: Workload, backbone: Backbone, batch_size: int, step_size: int) -> dict[str, Any]:
    return {
        "output_dir": str(work.scratch),
        "per_device_train_batch_size": batch_size,
        "gradient_accumulation_steps": math.ceil(step_size / batch_size),
        "num_train_epochs": work.runs,
        "bf16": backbone.dtype == torch.bfloat16,
        "use_cpu": not torch.cuda.is_available(),
        "activation_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
