"""Settings of the right type that would still fail, or quietly do nothing, hours into a run."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, get_args

from ..runtime.errors import UserError
from ..tasks.frame import BoxFormat
from ..tasks.prompts import TASKS
from .settings import Config

_SECTIONS = ("model", "small", "detector", "tracer", "sft", "mine", "grpo", "lora")
_POSITIVE = {
    *("learning_rate", "epochs", "batch_size", "diagrams_per_device", "accumulation", "log_steps"),
    *("image_size", "width", "max_pixels", "token_budget", "max_new_tokens", "rank", "alpha"),
    *("temperature", "top_p", "hidden_size", "layers", "heads", "vision_hidden_size", "vision_layers"),
}
_AT_MOST_ONE = {"top_p", "warmup", "dropout"}
_CHOICES = {
    "dtype": ("auto", "float32", "bfloat16"),
    "box_format": get_args(BoxFormat),
    "schedule": ("cosine", "linear", "constant", "constant_with_warmup"),
    "loss_type": ("grpo", "dapo", "bnpo", "dr_grpo"),
    "rollouts": ("shared", "vllm"),
    "vllm_mode": ("colocate", "server"),
    "backend": ("trl", "verl"),
    "tasks": TASKS,
    "task_weights": TASKS,
}


def check_limits(config: Config) -> None:
    if faults := list(_faults(config)):
        raise UserError("\n".join(faults))


def _faults(config: Config) -> Iterator[str]:
    for section in _SECTIONS:
        for name, value in asdict(getattr(config, section)).items():
            if value is not None and (wanted := _unmet(name, value)):
                yield f"{section}.{name} is {value!r}, but must be {wanted}"
    if config.grpo.group_size < 2:
        yield "grpo.group_size must be at least 2, as answers are rewarded against each other"
    if not any(config.mine.shares.values()):
        yield "mine.shares must give some task a share"
    if config.data.root is None and not config.data.synthetic:
        yield "there is nothing to train on: set data.root, or data.synthetic above 0"
    if config.data.root is None and config.eval.split:
        yield "eval.split names a folder of data.root, which is not set"
    if config.eval.base_url and not config.eval.model:
        yield "eval.base_url needs eval.model, the model's name at that address"
    if not config.stages:
        yield "stages is empty"


def _unmet(name: str, value: Any) -> str | None:
    if name in _CHOICES and not set([value] if isinstance(value, str) else value) <= set(_CHOICES[name]):
        return f"among {', '.join(_CHOICES[name])}"
    numbers: Any = value.values() if isinstance(value, Mapping) else [value]
    if name != "max_steps" and any(isinstance(number, int | float) and number < 0 for number in numbers):
        return "above 0" if name in _POSITIVE else "at least 0"
    if name in _POSITIVE and value == 0:
        return "above 0"
    return "at most 1" if name in _AT_MOST_ONE and max(numbers) > 1 else None
