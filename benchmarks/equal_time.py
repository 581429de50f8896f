"""Validation loss after equal training time: our steps of one diagram, against TRL's of shuffled samples.

Grouping by diagram puts fewer distinct images in a step, which could cost more than the speed gains.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import trl
from train_steps import NEVER_SAVE, stock_sft, train
from transformers import TrainerCallback
from workload import SMOLVLM, Workload, real_split, samples_of

from diagramnet.data.order import in_row_major_order
from diagramnet.runtime import ranks
from diagramnet.tasks.samples import Sample
from diagramnet.training.config.trainers import TrainConfig
from diagramnet.training.stages.sft import SFT_ARGUMENTS, TreeSftTrainer
from diagramnet.training.trainers.base import loaded_for_training
from diagramnet.training.trainers.job import TrainingJob
from diagramnet.vlm.backbone import Backbone, load_backbone
from diagramnet.vlm.checkpoint import family_view, read_view
from diagramnet.vlm.config import ModelConfig, SmallModelConfig
from diagramnet.vlm.scoring import score
from diagramnet.vlm.small import build_small_model
from diagramnet.vlm.tree import Tree

EPOCHS = 1000  # The deadline ends training long before.


class Deadline(TrainerCallback):
    """On one thread, processor time is the wall time of an idle machine."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self._end = time.process_time() + self._seconds

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_training_stop = time.process_time() >= self._end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=("small", "smolvlm"), default="small")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--batch-size", type=int, default=3, help="the baseline's")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    small = options.model == "small"
    model = ModelConfig(SMOLVLM, max_pixels=224 * 224 if small else None)
    view = family_view("qwen2_5_vl", model) if small else read_view(model)
    trees, val = (
        [
            samples_of(replace(example, diagram=in_row_major_order(example.diagram)), view, "connection")
            for example in real_split(split)
        ]
        for split in ("train", "val")
    )
    with tempfile.TemporaryDirectory() as scratch:
        work = Workload(model, [], trees, 1, Path(scratch))
        if small:
            texts = (sample.prompt.text for sample in work.samples)
            folder = build_small_model(SmallModelConfig(seed=options.seed), texts, work.scratch / "small")
            work = replace(work, model=replace(model, name=str(folder)))
        compare(work, val, options)


def compare(work: Workload, val: list[list[Sample]], options: argparse.Namespace) -> None:
    def report(side: str, trainer: Any) -> None:
        trainer.add_callback(Deadline(options.seconds))
        train(trainer)
        by_sample, by_token = validation_loss(replace(backbone, model=trainer.model.eval()), val)
        print(f"{side}: {trainer.state.global_step} steps; {by_sample:.3f} a sample, {by_token:.3f} a token")

    backbone = load_backbone(work.model, device=ranks.device())
    shared = {"learning_rate": options.learning_rate, "seed": options.seed}
    config = TrainConfig(epochs=EPOCHS, schedule="constant", **shared)
    job = TrainingJob(work.model, work.samples, work.scratch, checkpoint=NEVER_SAVE)
    with loaded_for_training(config, job, trl.SFTConfig, **SFT_ARGUMENTS) as (ours, args):
        report("ours", TreeSftTrainer(ours, args, config, job))
    step_size = round(len(work.samples) / len(work.trees))
    stock = shared | {"num_train_epochs": EPOCHS, "lr_scheduler_type": "constant"}
    report("baseline", stock_sft(work, options.batch_size, step_size, **stock))


@torch.no_grad()
def validation_loss(backbone: Backbone, trees: list[list[Sample]]) -> tuple[float, float]:
    """The mean over samples of each one's mean, which we train on, and the mean over tokens, as TRL does."""
    encoder, sums, lengths = backbone.encoder, [], []
    for tree in filter(None, trees):
        prefix = encoder.prefix(tree[0].picture and tree[0].picture.load())
        branches = [encoder.branch(prefix, sample.prompt, sample.target) for sample in tree]
        scores = score(backbone, backbone.model, [Tree(prefix, branches)])
        sums.append(-scores.log_probs.sum(1))
        lengths.append(scores.mask.sum(1))
    total, length = torch.cat(sums), torch.cat(lengths)
    return float((total / length).mean()), float(total.sum() / length.sum())


if __name__ == "__main__":
    main()
