"""The `sft` stage: supervised fine-tuning of all parameters, with the loss on answers only."""

from pathlib import Path
from typing import Any

import torch
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ...runtime import ranks
from ...tasks.samples import Sample
from ...vlm.scoring import Branch
from ..config.trainers import TrainConfig
from ..trainers.base import MicroBatch, TreeTrainer, WeightedAnswer, check_lengths, loaded_for_training
from ..trainers.job import INCIDENTAL, TrainingJob
from .stage import Stage, StageContext, section

SFT_ARGUMENTS: dict[str, Any] = {"dataset_kwargs": {"skip_prepare_dataset": True}, "max_length": None}


def run(context: StageContext) -> None:
    train_sft(context.config.sft, TrainingJob.of(context))


def train_sft(config: TrainConfig, job: TrainingJob) -> Path:
    """Returns the model's folder."""
    with loaded_for_training(config, job, SFTConfig, **SFT_ARGUMENTS) as (backbone, args):
        check_lengths(backbone, job.samples)
        trainer = TreeSftTrainer(backbone, args, config, job)
        trainer.fit()
        return trainer.save_whole(job.out / "model")


class TreeSftTrainer(TreeTrainer, SFTTrainer):
    """The loss is the mean within each sample, then the task-weighted mean over the step's samples.

    So long reasoning cannot swamp Connection's few tokens, and how a step is split changes nothing.
    """

    def plan(self, trees: dict[int, list[Sample]]) -> list[MicroBatch]:
        encoder, batches = self.backbone.encoder, []
        for tree in trees.values():
            prefix = self.prefix(tree)
            prompts = encoder.prompts(prefix, [sample.prompt.text for sample in tree])
            branches = map(Branch, prompts, encoder.answers([sample.target for sample in tree]))
            items = [
                WeightedAnswer(s.task, b, self.task_weight(s.task))
                for s, b in zip(tree, branches, strict=True)
            ]
            batches += self.split(prefix, items)
        weight = sum(ranks.gather(sum(item.weight for batch in batches for item in batch.items)))
        self._scale = self.args.world_size / weight  # Gradients are averaged over the ranks.
        return batches

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        batch: MicroBatch = inputs["pass"]
        scores = self.score(model, batch)
        losses = -scores.log_probs.sum(1) / scores.mask.sum(1)
        if not batch.idle:
            for item, loss in zip(batch.items, losses.tolist(), strict=True):
                self.observe(f"loss/{item.task}", [loss])
        return (losses * losses.new_tensor([item.weight for item in batch.items])).sum() * self._scale


STAGE = Stage(
    run,
    settings=lambda config, _: section(config, "sft", *INCIDENTAL),
    needs=lambda _: ["samples", "base"],
    ranked=lambda _: True,
)
