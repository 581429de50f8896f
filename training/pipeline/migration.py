"""Reads the settings that an earlier release stored with a stage in today's terms."""

from copy import deepcopy
from typing import Any

_TRAINERS = ("sft", "grpo", "lora")
_ADDED = {
    "prompts.neighbours": False,
    "prompts.pointers": False,
    "prompts.candidates": False,
    "small.made_to_see": False,
    "small.primer": 0,
    "view.min_pixels": None,
    **{f"{trainer}.optimizer": "adamw" for trainer in _TRAINERS},
    **{f"{trainer}.vision_learning_rate": None for trainer in _TRAINERS},
    **{f"{trainer}.stop_at_loss": None for trainer in _TRAINERS},
}
"""Settings that earlier runs lack, with the value that those runs behaved as."""

_REMOVED = {
    "tracer.weight_decay": 0.05,
    "sft.warmup": 0.03,
    "mine.pass_iou": 0.5,
    "mine.top_p": 1.0,
    "mine.top_k": 0,
    "grpo.warmup": 0.0,
    "grpo.top_p": 1.0,
    "grpo.top_k": 0,
    "lora.warmup": 0.03,
}
"""Settings that are now fixed, with their value. A stage that ran with another still counts as different."""


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    settings = deepcopy(stored)
    for key, value in _ADDED.items():
        section, name = key.split(".")
        settings.get(section, {}).setdefault(name, value)
    for key, value in _REMOVED.items():
        section, name = key.split(".")
        if settings.get(section, {}).get(name) == value:
            del settings[section][name]
    return settings
