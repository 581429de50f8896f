"""What SFT, GRPO and LoRA add to TRL's trainers: steps made of sample trees, alike on every rank."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import torch
from datasets import Dataset
from peft import PeftModel
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback

from ...runtime import ranks
from ...runtime.errors import UserError
from ...tasks.prompts import Task
from ...tasks.samples import Sample
from ...vlm.backbone import Backbone, compute_dtype, drafting, load_backbone
from ...vlm.checkpoint import write_manifest
from ...vlm.encoding import Prefix
from ...vlm.features import FeatureCache, FrozenTower
from ...vlm.scoring import BranchScores, fall_back_if_wrong, score, tree_gap
from ..config.trainers import TrainConfig
from .batches import MicroBatch, group_by_picture, idle_batch
from .distributed import placement, whole_weights
from .job import TrainingJob
from .optimizers import build_optimizer
from .resumable import Resumable
from .validation import KeepBest

_VALIDATED_AT_ONCE = 16


@contextmanager
def loaded_for_training(
    config: TrainConfig,
    job: TrainingJob,
    arguments_class: type,
    *,
    full_parameter: bool = True,
    **arguments: Any,
) -> Iterator[tuple[Backbone, Any]]:
    """Yield the loaded model and TRL's arguments, placed on this rank's device."""
    with placement(job.deepspeed, compute_dtype(job.model) == torch.bfloat16) as placed:
        args = arguments_class(
            output_dir=str(job.out / "checkpoints"),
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
        weights = torch.float32 if full_parameter and not job.deepspeed.enabled else None
        model = replace(job.model, dtype="bfloat16" if args.bf16 else "float32")
        backbone = load_backbone(model, weights, args.device)
        args.ddp_find_unused_parameters = backbone.family is None
        if backbone.checkpoint.adapters:
            raise UserError(f"{model.name} holds adapters. Train on from its base, or from a merged export.")
        if config.freeze_vision:
            backbone.freeze_vision()
        yield backbone, args


class TreeTrainer(Resumable):
    """List this before the TRL trainer among a class's bases. Define `plan`, `compute_loss` and `measure`."""

    _metrics: dict[str, dict[str, list[float]]]
    loss_is_scaled_for_ga = True
    measure_name: Literal["loss", "reward"]

    def __init__(
        self,
        backbone: Backbone,
        args: Any,
        config: TrainConfig,
        job: TrainingJob,
        features: FeatureCache | None = None,
        **trl_arguments: Any,
    ) -> None:
        self.backbone = backbone
        self.config = config
        self.job = job
        self._trees = self._trees_of(job.samples)
        self._held_out = self._trees_of(job.validation)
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

    def plan(self, trees: dict[int, list[Sample]]) -> list[MicroBatch]:
        """This rank's passes for a step. Every rank calls it once."""
        raise NotImplementedError

    def measure(self, trees: list[list[Sample]]) -> list[tuple[Task, float]]:
        """How the bare model does on each of these validation samples."""
        raise NotImplementedError

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> torch.Tensor:
        started = time.perf_counter()
        trees = {index: self._trees[index] for index in inputs if self._trees[index]}
        batches = self.plan(trees)
        # ZeRO-3 gathers weights in every pass, so all ranks make as many, with as many rows.
        sizes = ranks.gather([len(batch.answers) for batch in batches])
        loss = torch.zeros((), device=self.args.device)
        count = max(1, *map(len, sizes))
        for number in range(count):
            rows = max([1, *(rank[number] for rank in sizes if number < len(rank))])
            batch = batches[number] if number < len(batches) else idle_batch(self.backbone)
            # DeepSpeed takes its optimiser step in the backward pass that has this set.
            self.accelerator.gradient_state._set_sync_gradients(number == count - 1)
            loss += Trainer.training_step(self, model, {"batch": batch, "rows": rows})
        samples = sum(ranks.gather(sum(map(len, trees.values()))))
        self._metrics["train"]["samples_per_second"].append(samples / (time.perf_counter() - started))
        self.report_observed()
        return loss

    def task_weight(self, task: Task) -> float:
        return self.config.task_weights.get(task, 1.0)

    def prefix(self, tree: list[Sample]) -> Prefix:
        picture = tree[0].picture
        if picture is not None and self._features is not None:
            return self._features.prefix(self._tower, picture)
        return self.backbone.encoder.prefix(picture and picture.load())

    def score(self, model: Any, batch: MicroBatch, **options: Any) -> BranchScores:
        return score(self.backbone, model, batch.trees, always_run_vision=not self._features, **options)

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

    def fit_and_save(self, label: str = "") -> Path:
        """Returns the folder of the model that validated best, or with no validation, of the last."""
        folder = self.job.out / "model"
        validates = self._held_out and self.config.validations
        if validates:
            self.add_callback(KeepBest(self, label))
        self.fit(label)
        if not (validates and ranks.on_main(folder.exists)):
            self.save_whole(folder)
        return folder

    def validate(self) -> dict[str, float]:
        """The task-weighted mean of `measure` over the validation samples, and the mean of each task."""
        share = self._held_out[ranks.rank() :: ranks.world_size()]
        measured: list[tuple[Task, float]] = []
        with whole_weights(self), torch.no_grad():
            self.backbone.model.eval()
            for start in range(0, len(share), _VALIDATED_AT_ONCE):
                measured += self.measure(share[start : start + _VALIDATED_AT_ONCE])
        self.backbone.model.train()  # Or TRL would drop this step's training metrics.
        measured = [pair for pairs in ranks.gather(measured) for pair in pairs]
        tasks, values = zip(*measured, strict=True)
        means = {self.measure_name: fmean(values, [self.task_weight(task) for task in tasks])}
        for task in dict.fromkeys(tasks):
            means[f"{self.measure_name}/{task}"] = fmean(value for own, value in measured if own == task)
        return means

    def save_whole(self, folder: Path) -> None:
        with drafting(folder) as draft:
            self.save_model(str(draft))
            if ranks.is_main() and not isinstance(self.model, PeftModel):
                write_manifest(draft, self.backbone.checkpoint.view, self.job.prompts)
        ranks.barrier()

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        config = self.config
        if self.optimizer is None and (config.optimizer == "muon" or config.vision_learning_rate):
            model: Any = self.model
            decayed = set(map(model.get_parameter, self.get_decay_parameter_names(model)))
            self.optimizer = build_optimizer(config, self.backbone, decayed)
        return super().create_optimizer(*args, **kwargs)

    def _trees_of(self, samples: Sequence[Sample]) -> list[list[Sample]]:
        return group_by_picture([sample for sample in samples if self.task_weight(sample.task) > 0])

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
