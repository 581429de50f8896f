"""Settings of the three stages that train the vision-language model."""

from dataclasses import field
from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ...conf.settings import Share, settings
from ...tasks.prompts import Task

Schedule = Literal["cosine", "linear", "constant", "constant_with_warmup"]


@settings
class TrainConfig:
    learning_rate: PositiveFloat = 1e-5
    vision_learning_rate: PositiveFloat | None = None
    """For the tower and its connector. None takes `learning_rate`."""
    optimizer: Literal["adamw", "muon"] = "adamw"
    """Muon learns from random weights in far fewer steps. It needs whole matrices, so no DeepSpeed."""
    epochs: PositiveFloat = 1.0
    max_steps: int = -1
    """If positive, this overrides `epochs`."""
    diagrams_per_device: PositiveInt = 1
    accumulation: PositiveInt = 1
    """Each rank's share of a step is `diagrams_per_device` times this. Neither changes the memory used."""
    schedule: Schedule = "cosine"
    warmup: ClassVar[float] = 0.03
    """A share of the steps."""
    weight_decay: NonNegativeFloat = 0.0
    max_grad_norm: NonNegativeFloat = 1.0
    gradient_checkpointing: bool = False
    freeze_vision: bool = False
    """A frozen tower encodes each image once, and its features are cached."""
    task_weights: dict[Task, NonNegativeFloat] = field(default_factory=dict)
    """The weight of each task's samples in the loss; 1 where none is given."""
    validations: NonNegativeInt = 5
    """How often, at even intervals, the model is validated. The best one is kept. 0 keeps the last."""
    stop_at_loss: PositiveFloat | None = None
    """Stop at the first validation whose loss is this low."""
    log_steps: PositiveInt = 1
    seed: NonNegativeInt = 0


@settings
class GrpoConfig(TrainConfig):
    learning_rate: PositiveFloat = 1e-6
    schedule: Schedule = "constant"
    warmup: ClassVar[float] = 0.0
    backend: Literal["trl", "verl"] = "trl"
    group_size: Annotated[int, Field(ge=2)] = 8
    """Answers to each prompt, which are rewarded against each other."""
    loss_type: Literal["grpo", "dapo", "bnpo", "dr_grpo"] = "grpo"
    kl_weight: NonNegativeFloat = 0.0
    clip: NonNegativeFloat = 0.2
    temperature: PositiveFloat = 1.0
    max_new_tokens: PositiveInt = 512
    skip_no_signal: bool = True
    """With no KL term, leave groups whose rewards are all equal out of the backward pass."""
    no_signal_patience: NonNegativeInt = 20
    """Stop with an error after this many steps in a row in which no group had a signal."""
    rollouts: Literal["shared", "vllm"] = "shared"
    """shared, or vllm for TRL's vLLM rollouts."""
    vllm_mode: Literal["colocate", "server"] = "colocate"


@settings
class LoraConfig(TrainConfig):
    learning_rate: PositiveFloat = 1e-4
    freeze_vision: bool = True
    """Servers ignore adapters on the vision tower, so by default only the language model gets them."""
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    dropout: Share = 0.0
    tasks: list[Task] = field(default_factory=list)
    """The tasks that get an adapter; every task in the samples if empty."""
    export_merged: bool = False
    """Also write each adapter merged into a whole model, under merged/TASK."""
