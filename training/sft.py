"""Supervised fine-tuning of all parameters, with the loss on answers only."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ..conf.cluster import CheckpointConfig, DeepSpeedConfig
from ..runtime import ranks
from ..runtime.tracking import Tracker
from ..tasks.samples import Sample
from ..vlm.config import ModelConfig
from ..vlm.scoring import Branch
from .config import SftConfig
from .forest import check_lengths
from .trainer import Item, Pass, TreeTrainer, preparing

SFT_ARGUMENTS: dict[str, Any] = {"dataset_kwargs": {"skip_prepare_dataset": True}, "max_length": None}


def train_sft(
    config: SftConfig,
    model: ModelConfig,
    samples: Sequence[Sample],
    out: Path,
    tracker: Tracker,
    deepspeed: DeepSpeedConfig | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> Path:
    """Train, resuming from out/checkpoints, and return the model folder out/model."""
    with preparing(config, model, out, deepspeed, SFTConfig, **SFT_ARGUMENTS) as (backbone, args):
        check_lengths(backbone, samples)
        trainer = TreeSftTrainer(backbone, args, config, samples)
        trainer.fit(checkpoint or CheckpointConfig(), tracker)
        return trainer.save_whole(out / "model")


class TreeSftTrainer(TreeTrainer, SFTTrainer):
    """The loss is the mean within each sample, then the task-weighted mean over the step's samples.

    So long reasoning cannot swamp Connection's few tokens, and how a step is split changes nothing.
    """

    def plan(self, trees: dict[int, list[Sample]]) -> list[Pass]:
        encoder, work = self.backbone.encoder, []
        for tree in trees.values():
            root = self.root(tree)
            prompts = encoder.prompts(root, [sample.prompt.text for sample in tree])
            branches = map(Branch, prompts, encoder.answers([sample.target for sample in tree]))
            items = [Item(s.task, b, self.task_weight(s.task)) for s, b in zip(tree, branches, strict=True)]
            work += self.split(root, items)
        weight = sum(ranks.gather(sum(item.weight for one in work for item in one.items)))
        self._scale = self.args.world_size / weight  # Gradients are averaged over the ranks.
        return work

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        one: Pass = inputs["pass"]
        scores = self.score(model, one)
        losses = -scores.log_probs.sum(1) / scores.mask.sum(1)
        if not one.idle:
            for item, loss in zip(one.items, losses.tolist(), strict=True):
                self.observe(f"loss/{item.task}", [loss])
        return (losses * losses.new_tensor([item.weight for item in one.items])).sum() * self._scale
