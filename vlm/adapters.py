"""LoRA adapters on disk: loading them, checking them, and merging one into a whole model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from peft import PeftModel
from safetensors.torch import load_file

from ..runtime.errors import UserError
from .backbone import drafting, load_backbone
from .checkpoint import write_manifest
from .config import ModelConfig


def load_adapters(model: Any, adapters: Mapping[str, Path]) -> PeftModel:
    """This changes `model` in place; what it returns switches between the adapters."""
    for folder in adapters.values():
        check_adapter(folder)
    (first, folder), *others = adapters.items()
    switch = PeftModel.from_pretrained(model, folder, adapter_name=first)
    for task, folder in others:
        switch.load_adapter(folder, adapter_name=task)
    return switch


def check_adapter(folder: Path) -> None:
    """Weights that ZeRO-3 did not gather are saved as empty tensors, without any error."""
    path = folder / "adapter_model.safetensors"
    weights = load_file(path) if path.is_file() else {}
    if not weights or not all(tensor.numel() for tensor in weights.values()):
        raise UserError(f"The adapter in {folder} is missing or empty.")


def export_merged(config: ModelConfig, task: str, out: Path) -> Path:
    """Write a whole model with the task's adapter folded in, which any server can load."""
    backbone = load_backbone(config)
    if task not in backbone.checkpoint.adapters:
        raise UserError(f"{config.name} has no adapter for {task}.")
    switch: Any = load_adapters(backbone.model, {task: backbone.checkpoint.adapters[task]})
    with drafting(out) as draft:
        switch.merge_and_unload().save_pretrained(draft)
        backbone.encoder.processor.save_pretrained(draft)
        write_manifest(draft, backbone.checkpoint.view, backbone.checkpoint.prompts)
    return out
