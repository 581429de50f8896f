"""The disk space that the language model's stages need, and giving it back when they have finished."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.filesize import decimal

from ...runtime.errors import UserError
from ...runtime.runs import PHASES
from ...tasks.prompts import TASKS
from ...vlm.checkpoint import read_checkpoint
from ..config.run import SMALL_MODEL, Config
from ..stages.base import model_source

logger = logging.getLogger(__name__)

_FP32 = 4
_ADAM = 2 * _FP32
# Of the model's parameters. It is half of this for Qwen2.5-VL-3B, and about this for SmolVLM-256M.
_ADAPTER_SHARE_FOR_EACH_RANK = 1e-3


@dataclass(frozen=True)
class DiskNeed:
    """In bytes, counting frozen weights as trained."""

    checkpoint: int
    peak: int
    kept: int


def check_space(stages: Sequence[str], config: Config) -> None:
    """State what these stages need, and stop if the run's disk has less."""
    needs = disk_needs(stages, config)
    if not needs:
        return
    kept = 0
    peak = 0
    for need in needs.values():
        peak = max(peak, kept + need.peak)
        kept += need.kept
    existing = next(folder for folder in (config.run.dir, *config.run.dir.parents) if folder.exists())
    # What an earlier attempt left is part of the need, or is about to be replaced.
    free = shutil.disk_usage(existing).free + sum(folder_size(config.run.dir / stage) for stage in needs)
    statement = (
        f"{config.run.dir} needs up to {decimal(peak)} while it trains and keeps {decimal(kept)}. "
        f"{decimal(free)} is free"
    )
    if peak > free and config.checkpoint.check_space:
        largest = max(need.checkpoint for need in needs.values())
        raise UserError(
            f"{statement}. A checkpoint is {decimal(largest)}, and checkpoint.keep={config.checkpoint.keep} "
            "stay while the next is written. Free some space, choose another run.dir, lower checkpoint.keep, "
            "or start regardless with checkpoint.check_space=false."
        )
    logger.info("disk: %s.", statement)


def disk_needs(stages: Sequence[str], config: Config) -> dict[str, DiskNeed]:
    """For those of `stages` that train the language model. The others write a few megabytes."""
    phases = [phase for phase in PHASES if phase in stages]
    parameters = count_parameters(config) if phases else 0
    return {phase: _need(phase, parameters, config) for phase in phases}


def _need(phase: str, parameters: int, config: Config) -> DiskNeed:
    deepspeed = config.deepspeed.in_stage(phase)
    keep = config.checkpoint.keep
    computed = _FP32 if config.model.dtype == "float32" else 2
    if phase == "lora":
        adapter = round(parameters * config.lora.rank * _ADAPTER_SHARE_FOR_EACH_RANK)
        count = len(config.lora.tasks or TASKS)
        checkpoint = adapter * (2 * _FP32 + _ADAM)
        kept = count * (adapter * _FP32 + parameters * computed * config.lora.export_merged)
        return DiskNeed(checkpoint, (count * keep + 1) * checkpoint + kept, kept)
    if phase == "grpo" and config.grpo.backend == "verl":
        model = 2 * parameters
        checkpoint = parameters * (_FP32 + _ADAM)
    elif deepspeed.enabled:
        model = computed * parameters
        # Beside transformers' copy of the weights, ZeRO-2 writes one of its own.
        checkpoint = parameters * (_FP32 + _ADAM) + model * (2 if deepspeed.stage == 2 else 1)
    else:
        model = _FP32 * parameters
        checkpoint = model + parameters * _ADAM
    return DiskNeed(checkpoint, (keep + 1) * checkpoint + model, model)


def count_parameters(config: Config) -> int:
    """From the model's description: no weights are read."""
    if config.model.name == SMALL_MODEL:  # It is not built yet.
        small = config.small
        layers = 12 * (
            small.layers * small.hidden_size**2 + small.vision_layers * small.vision_hidden_size**2
        )
        patch_and_merger = small.vision_hidden_size * (1176 + 16 * small.vision_hidden_size)
        return layers + patch_and_merger + small.vocabulary * small.hidden_size
    import torch
    from transformers import AutoConfig, AutoModelForImageTextToText

    weights = read_checkpoint(replace(config.model, name=model_source(config.model.name))).weights
    try:
        with torch.device("meta"):
            return AutoModelForImageTextToText.from_config(
                AutoConfig.from_pretrained(weights)
            ).num_parameters()
    except (OSError, ValueError) as error:
        raise UserError(f"{config.model.name} is not a vision-language model: {error}") from error


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def delete_checkpoints(out: Path) -> None:
    """They serve only to resume, and are mostly optimiser state. LoRA has a folder of them for each task."""
    for folder in (out, *(out / task for task in TASKS)):
        shutil.rmtree(folder / "checkpoints", ignore_errors=True)
