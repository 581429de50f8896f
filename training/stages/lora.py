"""The `lora` stage: one adapter for each task, on top of frozen weights."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import peft
import torch
from trl.trainer.sft_config import SFTConfig

from ...runtime import ranks
from ...runtime.errors import UserError
from ...tasks.prompts import Task
from ...vlm.adapters import check_adapter, export_merged
from ...vlm.backbone import Backbone
from ...vlm.checkpoint import ADAPTERS, read_checkpoint, write_manifest
from ...vlm.features import FeatureCache
from ..config.run import Config
from ..config.trainers import LoraConfig
from ..sources import Sources
from ..trainers.base import loaded_for_training
from ..trainers.batches import check_lengths
from ..trainers.job import INCIDENTAL, TrainingJob
from .sft import SFT_ARGUMENTS, TreeSftTrainer
from .stage import Stage, StageContext, section


def run(context: StageContext) -> None:
    train_lora(context.config.lora, TrainingJob.of(context))


def check(config: Config, sources: Sources) -> None:
    drawn = (config.data.synthetic and config.synth.questions) or config.data.generated_questions
    has_questions = drawn or sources.questions or any(item.diagram.questions for item in sources.real_train)
    if "qa" in config.lora.tasks and not has_questions:
        raise UserError("lora.tasks has qa, but there are no questions: set data.questions or data.synthetic")


def train_lora(config: LoraConfig, job: TrainingJob) -> Path:
    """Return out/model, which holds the adapters and loads as `model` with them. Finished ones are kept."""
    present: dict[Task, None] = dict.fromkeys(sample.task for sample in job.samples)
    tasks: tuple[Task, ...] = tuple(
        config.tasks or (task for task in present if config.task_weights.get(task, 1) > 0)
    )
    missing = [task for task in tasks if task not in present]
    if missing or not tasks:
        raise UserError(f"There are no samples to train an adapter for {', '.join(missing) or 'any task'}.")
    folder = job.out / "model"
    features = FeatureCache()
    for task in tasks:
        adapter = folder / ADAPTERS / task
        if not ranks.on_main(adapter.exists):
            trained = _train_adapter(config, job, task, features)
            ranks.on_main(partial(_publish, trained, adapter))
    if ranks.is_main():
        base = read_checkpoint(job.model)
        write_manifest(folder, base.view, job.prompts, base.weights, tasks)
        for task in tasks if config.export_merged else ():
            export_merged(replace(job.model, name=str(folder)), task, job.out / "merged" / task)
    ranks.barrier()
    return folder


def _train_adapter(config: LoraConfig, job: TrainingJob, task: Task, features: FeatureCache) -> Path:
    """Nothing of the model outlives this call, or two would be in memory while the next one loads."""
    job = replace(
        job,
        samples=[sample for sample in job.samples if sample.task == task],
        validation=[sample for sample in job.validation if sample.task == task],
        out=job.out / task,
    )
    with loaded_for_training(config, job, SFTConfig, full_parameter=False, **SFT_ARGUMENTS) as (
        backbone,
        args,
    ):
        check_lengths(backbone, job.samples)
        trainer = TreeSftTrainer(backbone, args, config, job, features, peft_config=_lora(config, backbone))
        return trainer.fit_and_save(label=f"{task}/")


def _publish(trained: Path, adapter: Path) -> None:
    check_adapter(trained)
    adapter.parent.mkdir(parents=True, exist_ok=True)
    trained.rename(adapter)


def _lora(config: LoraConfig, backbone: Backbone) -> peft.LoraConfig:
    model = backbone.model
    adapted = backbone.language_modules() if config.freeze_vision else set(model.modules())
    adapted.remove(model.get_output_embeddings())
    names = [
        n for n, module in model.named_modules() if module in adapted and type(module) is torch.nn.Linear
    ]
    return peft.LoraConfig(
        r=config.rank,
        lora_alpha=config.alpha,
        lora_dropout=config.dropout,
        target_modules=names,
        task_type="CAUSAL_LM",
    )


STAGE = Stage(
    run,
    settings=lambda config, _: section(config, "lora", "export_merged", *INCIDENTAL),
    needs=lambda _: ["samples", "base"],
    uses=lambda _: ["sft", "grpo"],
    check=check,
    repeats=lambda config: config.lora.export_merged and not (config.run.dir / "lora" / "merged").exists(),
    ranked=lambda _: True,
)
