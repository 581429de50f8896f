"""One LoRA adapter for each task, on top of frozen weights."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import peft
import torch
from trl.trainer.sft_config import SFTConfig

from ..conf.cluster import CheckpointConfig, DeepSpeedConfig
from ..runtime import ranks
from ..runtime.errors import UserError
from ..runtime.tracking import Tracker
from ..tasks.samples import Sample
from ..vlm.adapters import check_adapter, export_merged
from ..vlm.backbone import Backbone, drafting
from ..vlm.checkpoint import ADAPTERS, read_checkpoint, write_manifest
from ..vlm.config import ModelConfig
from ..vlm.features import FeatureCache
from .config import LoraConfig
from .forest import check_lengths
from .sft import SFT_ARGUMENTS, TreeSftTrainer
from .trainer import preparing


def train_lora(
    config: LoraConfig,
    model: ModelConfig,
    samples: Sequence[Sample],
    out: Path,
    tracker: Tracker,
    deepspeed: DeepSpeedConfig | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> Path:
    """Return out/model, which holds the adapters and loads as `model` with them. Finished ones are kept."""
    present = dict.fromkeys(sample.task for sample in samples)
    tasks = tuple(config.tasks or (task for task in present if config.task_weights.get(task, 1) > 0))
    missing = [task for task in tasks if task not in present]
    if missing or not tasks:
        raise UserError(f"There are no samples to train an adapter for {', '.join(missing) or 'any task'}.")
    folder, features = out / "model", FeatureCache()
    for task in tasks:
        adapter = folder / ADAPTERS / task
        if ranks.on_main(adapter.exists):
            continue
        own = [sample for sample in samples if sample.task == task]
        with preparing(
            config, model, out / task, deepspeed, SFTConfig, full_parameter=False, **SFT_ARGUMENTS
        ) as (backbone, args):
            check_lengths(backbone, own)
            trainer = TreeSftTrainer(
                backbone, args, config, own, features, peft_config=_lora(config, backbone)
            )
            trainer.fit(checkpoint or CheckpointConfig(), tracker, prefix=f"{task}/")
            with drafting(adapter) as draft:
                trainer.save_model(str(draft))
                if ranks.is_main():
                    check_adapter(draft)
            del trainer, backbone  # Or two models would be in memory while the next one loads.
    if ranks.is_main():
        base = read_checkpoint(model)
        write_manifest(folder, base.view, base.weights, tasks)
        for task in tasks if config.export_merged else ():
            export_merged(replace(model, name=str(folder)), task, out / "merged" / task)
    ranks.barrier()
    return folder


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
