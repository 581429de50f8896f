"""A transformers model, loaded with its processor and its view."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, GenerationConfig

from ..runtime import ranks
from ..runtime.errors import UserError
from ..runtime.precision import has_native_bf16
from .attention import ATTENTION
from .checkpoint import Checkpoint, read_checkpoint
from .config import ModelConfig
from .encoding import Encoder, Prefix
from .families import FAMILIES, Family

logger = logging.getLogger(__name__)

_PLACEHOLDERS = ("image_token_id", "video_token_id", "vision_start_token_id", "vision_end_token_id")


@dataclass
class Backbone:
    model: Any
    encoder: Encoder
    checkpoint: Checkpoint
    family: Family | None
    shared_prefix: bool
    token_budget: int
    dtype: torch.dtype
    """Of the computation. Weights that are being trained may be wider."""
    device: torch.device
    """Of the computation, too. ZeRO-3 may keep the weights elsewhere."""
    store_features: bool = False

    @property
    def context_length(self) -> int:
        return self.model.config.get_text_config().max_position_embeddings

    @cached_property
    def placeholders(self) -> list[int]:
        """Tokens that stand for an image. An answer that held one could not be fed back to the model."""
        ids = (getattr(self.model.config, name, None) for name in _PLACEHOLDERS)
        return [token for token in ids if token is not None]

    @cached_property
    def blank(self) -> Prefix:
        return self.encoder.prefix(Image.new("RGB", (56, 56), "white"))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype != self.model.dtype)

    def language_modules(self) -> set[torch.nn.Module]:
        """Everything else is the vision tower and its connector."""
        return {*self.model.get_decoder().modules(), self.model.get_output_embeddings()}

    def vision_parameters(self) -> list[torch.nn.Parameter]:
        language = self.language_modules()
        tower = (module for module in self.model.modules() if module not in language)
        return [parameter for module in tower for parameter in module.parameters(recurse=False)]

    def freeze_vision(self) -> None:
        for parameter in self.vision_parameters():
            parameter.requires_grad_(False)

    def with_features(self, prefix: Prefix) -> Prefix:
        """Run the vision tower now, without gradients, so that later passes need not."""
        if self.family is None or "pixel_values" not in prefix.pixels:
            return prefix
        pixels = {name: value.to(self.device) for name, value in prefix.pixels.items()}
        with torch.no_grad(), self.autocast():
            output = self.model.get_image_features(**pixels, return_dict=True)
        return prefix.seen_as(self.family.kept_features(output).cpu())


def compute_dtype(config: ModelConfig) -> torch.dtype:
    if config.dtype == "auto":
        return torch.bfloat16 if has_native_bf16() else torch.float32
    return getattr(torch, config.dtype)


def load_backbone(
    config: ModelConfig, weights_dtype: torch.dtype | None = None, device: torch.device | str = "cpu"
) -> Backbone:
    """The full weights, without any adapters. The caller, or its trainer, moves them to `device`."""
    checkpoint = read_checkpoint(config)
    dtype = compute_dtype(config)
    try:
        processor = AutoProcessor.from_pretrained(checkpoint.weights)
        model = AutoModelForImageTextToText.from_pretrained(
            checkpoint.weights, dtype=weights_dtype or dtype, attn_implementation=ATTENTION
        )
    except (OSError, ValueError) as error:
        raise UserError(f"{config.name} did not load as a vision-language model: {error}") from error
    family = FAMILIES.get(model.config.model_type)
    if family is not None:
        family.fit_processor(processor.image_processor, checkpoint.view)
        family.speed_up(model)
    elif config.shared_prefix and ranks.is_main():
        logger.warning(
            "Prefix sharing knows %s, not %s: every sample takes the slower plain path.",
            ", ".join(known.name for known in FAMILIES.values()),
            model.config.model_type,
        )
    encoder = Encoder(processor, checkpoint.view)
    # A checkpoint's own settings, such as Qwen's top_k=1, would make all samples of a group equal.
    ends = sorted({encoder.end, encoder.tokenizer.eos_token_id})
    model.generation_config = GenerationConfig(eos_token_id=ends, pad_token_id=encoder.tokenizer.pad_token_id)
    shared_prefix = config.shared_prefix and family is not None
    return Backbone(
        model,
        encoder,
        checkpoint,
        family,
        shared_prefix,
        config.token_budget,
        dtype,
        torch.device(device),
        config.store_features,
    )


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder that takes the place of `folder` once whole. Only rank 0 moves it."""
    draft = folder.with_name(f".{folder.name}.draft")
    if ranks.is_main():
        shutil.rmtree(draft, ignore_errors=True)
    yield draft
    if ranks.is_main():
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
