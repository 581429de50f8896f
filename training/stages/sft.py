"""The `sft` stage: supervised fine-tuning of all parameters, with the loss on answers only."""

from pathlib import Path
from typing import Any

import torch
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ...runtime import ranks
from ...tasks.prompts import Task
from ...tasks.samples import Sample
from ...vlm.encoding import Prefix
from ...vlm.scoring import BranchScores
from ..config.trainers import TrainConfig
from ..trainers.base import TreeTrainer, loaded_for_training
from ..trainers.batches import MicroBatch, WeightedAnswer, check_lengths, micro_batches
from ..trainers.job import INCIDENTAL, TrainingJob
from .stage import Stage, StageContext, section

SFT_ARGUMENTS: dict[str, Any] = {"dataset_kwargs": {"skip_prepare_dataset": True}, "max_length": None}


def run(context: StageContext) -> None:
    train_sft(context.config.sft, TrainingJob.of(context))


def train_sft(config: TrainConfig, job: TrainingJob) -> Path:
    """Returns the model's folder."""
    with loaded_for_training(config, job, SFTConfig, **SFT_ARGUMENTS) as (backbone, args):
        check_lengths(backbone, job.samples)
        return TreeSftTrainer(backbone, args, config, job).fit_and_save()


class TreeSftTrainer(TreeTrainer, SFTTrainer):
    """The loss is the mean within each sample, then the task-weighted mean over the step's samples.

    So long reasoning cannot swamp Connection's few tokens, and how a step is split changes nothing.
    """

    measure_name = "loss"

    def plan(self, trees: dict[int, list[Sample]]) -> list[MicroBatch]:
        batches = self._batches(list(trees.values()))
        weight = sum(ranks.gather(sum(answer.weight for batch in batches for answer in batch.answers)))
        self._scale = self.args.world_size / weight  # Gradients are averaged over the ranks.
        return batches

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        batch: MicroBatch = inputs["batch"]
        losses = _sample_losses(self.score(model, batch))
        if not batch.idle:
            for answer, loss in zip(batch.answers, losses.tolist(), strict=True):
                self.observe(f"loss/{answer.task}", [loss])
        return (losses * losses.new_tensor([answer.weight for answer in batch.answers])).sum() * self._scale

    def measure(self, trees: list[list[Sample]]) -> list[tuple[Task, float]]:
        measured = []
        for batch in self._batches(trees):
            losses = _sample_losses(self.score(self.backbone.model, batch))
            measured += zip((answer.task for answer in batch.answers), losses.tolist(), strict=True)
        return measured

    def _batches(self, trees: list[list[Sample]]) -> list[MicroBatch]:
        prefixes = list(map(self.prefix, trees))
        answers = [
            [self._target(prefix, sample) for sample in tree]
            for prefix, tree in zip(prefixes, trees, strict=True)
        ]
        return micro_batches(self.backbone, prefixes, answers)

    def _target(self, prefix: Prefix, sample: Sample) -> WeightedAnswer:
        branch = self.backbone.encoder.branch(prefix, sample.prompt, sample.target)
        return WeightedAnswer(sample.task, branch, self.task_weight(sample.task))


def _sample_losses(scores: BranchScores) -> torch.Tensor:
    return -scores.log_probs.sum(1) / scores.mask.sum(1)  # [samples]


STAGE = Stage(
    run,
    settings=lambda config, _: section(config, "sft", *INCIDENTAL),
    needs=lambda _: ["samples", "base"],
    ranked=lambda _: True,
)
