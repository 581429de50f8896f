"""What SFT, GRPO and LoRA add to TRL's trainers: steps made of sample trees, alike on every rank."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback

from ..conf.cluster import DeepSpeedConfig
from ..runtime import ranks
from ..runtime.errors import UserError
from ..tasks.samples import Sample
from ..vlm.backbone import Backbone, compute_dtype, drafting, load_backbone
from ..vlm.check import fall_back_if_wrong, tree_gap
from ..vlm.checkpoint import write_manifest
from ..vlm.config import ModelConfig
from ..vlm.encoding import Root
from ..vlm.features import FeatureCache, FrozenTower
from ..vlm.scoring import Branch, BranchScores, passes, score
from .config import TrainConfig
from .distributed import placement
from .forest import grow_forest
from .resumable import Resumable


@dataclass(frozen=True)
class Item:
    """An answer to learn from."""

    task: str
    branch: Branch
    weight: float
    """Its factor in the loss: a task's weight in SFT, and that times the advantage in GRPO."""
    sampled_log_probs: Sequence[float] = ()


@dataclass(frozen=True)
class Pass:
    """One forward and backward pass. An idle one counts for nothing, and keeps a rank in step."""

    root: Root
    items: list[Item]
    idle: bool = False


@contextmanager
def preparing(
    config: TrainConfig,
    model: ModelConfig,
    out: Path,
    deepspeed: DeepSpeedConfig | None,
    arguments_class: type,
    *,
    full_parameter: bool = True,
    **arguments: Any,
) -> Iterator[tuple[Backbone, Any]]:
    """Yield the loaded model and TRL's arguments, placed on this rank's device."""
    deepspeed = deepspeed or DeepSpeedConfig()
    with placement(deepspeed, compute_dtype(model) == torch.bfloat16) as placed:
        args = arguments_class(
            output_dir=str(out / "checkpoints"),
            # `TreeTrainer` accumulates over passes itself, so to TRL a rank's share of a step is one batch.
            per_device_train_batch_size=config.diagrams_per_device * config.accumulation,
            learning_rate=config.learning_rate,
            num_train_epochs=config.epochs,
            max_steps=config.max_steps,
            lr_scheduler_type=config.schedule,
            warmup_steps=config.warmup,
            weight_decay=config.weight_decay,
            max_grad_norm=config.max_grad_norm,
            activation_checkpointing=config.gradient_checkpointing,
            logging_steps=config.log_steps,
            logging_nan_inf_filter=False,
            seed=config.seed,
            data_seed=config.seed,
            save_strategy="no",
            report_to="none",
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            **placed,
            **arguments,
        )
        # Small updates vanish in bf16 weights. DeepSpeed keeps its own fp32 copy.
        weights = torch.float32 if full_parameter and not deepspeed.enabled else None
        model = replace(model, dtype="bfloat16" if args.bf16 else "float32")
        backbone = load_backbone(model, weights, args.device)
        args.ddp_find_unused_parameters = backbone.family is None
        if backbone.checkpoint.adapters:
            raise UserError(f"{model.name} holds adapters. Train on from its base, or from a merged export.")
        if config.freeze_vision:
            backbone.freeze_vision()
        yield backbone, args


class TreeTrainer(Resumable):
    """List this before the TRL trainer among a class's bases, and define `plan` and `compute_loss`."""

    _metrics: dict[str, dict[str, list[float]]]
    loss_is_scaled_for_ga = True

    def __init__(
        self,
        backbone: Backbone,
        args: Any,
        config: TrainConfig,
        samples: Sequence[Sample],
        features: FeatureCache | None = None,
        **trl_arguments: Any,
    ) -> None:
        self.backbone, self.config = backbone, config
        self._trees = grow_forest([sample for sample in samples if self.task_weight(sample.task) > 0])
        if not self._trees:
            raise UserError("There are no samples to train on, among the tasks with a weight above 0.")
        # Empty trees fill the last step, where ranks would otherwise repeat samples.
        self._trees += [[]] * (-len(self._trees) % (args.per_device_train_batch_size * args.world_size))
        super().__init__(
            model=backbone.model,
            args=args,
            train_dataset=Dataset.from_dict({"tree": range(len(self._trees))}),
            processing_class=backbone.encoder.processor,
            **trl_arguments,
        )
        self.data_collator = lambda rows: [row["tree"] for row in rows]
        # Under ZeRO-3, a hit on one rank would skip a call that the others make.
        cached = config.freeze_vision and not self.is_deepspeed_enabled
        self._features = (features or FeatureCache()) if cached else None
        self._tower = FrozenTower(backbone)
        self._observed: dict[str, list[float]] = defaultdict(list)
        for noisy in (PrinterCallback, ProgressCallback):
            self.remove_callback(noisy)
        self.add_callback(_Progress())
        self.add_callback(_StartupCheck(self))

    def plan(self, trees: dict[int, list[Sample]]) -> list[Pass]:
        """This rank's passes for a step. Every rank calls it once."""
        raise NotImplementedError

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        started = time.perf_counter()
        trees = {index: self._trees[index] for index in inputs if self._trees[index]}
        work = self.plan(trees)
        # ZeRO-3 gathers weights in every pass, so all ranks make as many, with as many rows.
        sizes = ranks.gather([len(one.items) for one in work])
        loss = torch.zeros((), device=self.args.device)
        count = max(1, *map(len, sizes))
        for number in range(count):
            rows = max([1, *(rank[number] for rank in sizes if number < len(rank))])
            one = work[number] if number < len(work) else self._idle_pass()
            # DeepSpeed takes its optimiser step in the backward pass that has this set.
            self.accelerator.gradient_state._set_sync_gradients(number == count - 1)
            loss += Trainer.training_step(self, model, {"pass": one, "rows": rows})
        samples = sum(ranks.gather(sum(map(len, trees.values()))))
        self._metrics["train"]["samples_per_second"].append(samples / (time.perf_counter() - started))
        self.report_observed()
        return loss

    def task_weight(self, task: str) -> float:
        return self.config.task_weights.get(task, 1.0)

    def root(self, tree: list[Sample]) -> Root:
        picture = tree[0].picture
        if picture is not None and self._features is not None:
            return self._features.root(self._tower, picture)
        return self.backbone.encoder.root(picture and picture.load())

    def split(self, root: Root, items: list[Item]) -> list[Pass]:
        parts = passes(self.backbone, [item.branch for item in items])
        return [Pass(root, [items[index] for index in part]) for part in parts]

    def score(self, model: Any, one: Pass, **options: Any) -> BranchScores:
        branches = [item.branch for item in one.items]
        return score(
            self.backbone, model, one.root, branches, always_run_vision=not self._features, **options
        )

    def observe(self, name: str, values: Iterable[float]) -> None:
        """Log the mean of these values, and of any others that a rank gives this name in this step."""
        self._observed[name].extend(values)

    def report_observed(self) -> None:
        merged: dict[str, list[float]] = defaultdict(list)
        for observed in ranks.gather(self._observed):
            for name, values in observed.items():
                merged[name] += values
        for name, values in merged.items():
            self._metrics["train"][name].append(sum(values) / len(values))
        self._observed.clear()

    def save_whole(self, folder: Path) -> Path:
        with drafting(folder) as draft:
            self.save_model(str(draft))
            if ranks.is_main():
                write_manifest(draft, self.backbone.checkpoint.view)
        ranks.barrier()
        return folder

    def _idle_pass(self) -> Pass:
        encoder = self.backbone.encoder
        root = encoder.root(None)
        return Pass(root, [Item("", Branch(encoder.prompts(root, ["?"])[0], [encoder.end]), 0.0)], idle=True)

    # GRPOTrainer's versions of these three repeat each prompt, and generate while they prepare inputs.
    get_train_dataloader = Trainer.get_train_dataloader
    _get_train_sampler = Trainer._get_train_sampler
    _prepare_inputs = Trainer._prepare_inputs

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """TRL writes one at every checkpoint."""

    def _send_telemetry(self) -> None:
        """The environment's switch is too late if the user imported TRL before us."""


class _StartupCheck(TrainerCallback):
    def __init__(self, trainer: TreeTrainer) -> None:
        self._trainer = trainer

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        trainer = self._trainer
        if trainer.backbone.shared_prefix:
            model: Any = trainer.model_wrapped
            model.eval()  # DeepSpeed's returns None.
            gap = tree_gap(trainer.backbone, model, sharded=trainer.is_deepspeed_enabled)
            fall_back_if_wrong(trainer.backbone, max(ranks.gather(gap)))


class _Progress(ProgressCallback):
    """The bar alone: transformers' own also prints every metric to stdout."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and (shown := {"reward", "loss"} & logs.keys()):
            self.training_bar.set_postfix({max(shown): logs[max(shown)]}, refresh=False)
