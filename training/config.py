"""Settings of the three stages that train the vision-language model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class TrainConfig:
    learning_rate: float = 1e-5
    epochs: float = 1.0
    max_steps: int = -1
    """If positive, this overrides `epochs`."""
    diagrams_per_device: int = 1
    accumulation: int = 1
    """Each rank's share of a step is `diagrams_per_device` times this. Neither changes the memory used."""
    schedule: str = "cosine"
    warmup: float = 0.03
    """A share of the steps."""
    weight_decay: float = 0.0
    max_grad_norm: float = 1.0
    gradient_checkpointing: bool = False
    freeze_vision: bool = False
    """A frozen tower encodes each image once, and its features are cached."""
    task_weights: dict[str, float] = field(default_factory=dict)
    """The weight of each task's samples in the loss; 1 where none is given."""
    log_steps: int = 1
    seed: int = 0


@dataclass(frozen=True)
class SftConfig(TrainConfig):
    pass


@dataclass(frozen=True)
class GrpoConfig(TrainConfig):
    learning_rate: float = 1e-6
    schedule: str = "constant"
    warmup: float = 0.0
    backend: str = "trl"
    """trl, or verl."""
    group_size: int = 8
    loss_type: str = "grpo"
    kl_weight: float = 0.0
    clip: float = 0.2
    temperature: float = 1.0
    top_p: float = 1.0
    top_k: int = 0
    max_new_tokens: int = 512
    skip_no_signal: bool = True
    """With no KL term, leave groups whose rewards are all equal out of the backward pass."""
    no_signal_patience: int = 20
    """Stop with an error after this many steps in a row in which no group had a signal."""
    rollouts: str = "shared"
    """shared, or vllm for TRL's vLLM rollouts."""
    vllm_mode: str = "colocate"


@dataclass(frozen=True)
class LoraConfig(TrainConfig):
    learning_rate: float = 1e-4
    freeze_vision: bool = True
    """Servers ignore adapters on the vision tower, so by default only the language model gets them."""
    rank: int = 16
    alpha: int = 32
    dropout: float = 0.0
    tasks: list[str] = field(default_factory=list)
    """The tasks that get an adapter; every task in the samples if empty."""
    export_merged: bool = False
    """Also write each adapter merged into a whole model, under merged/TASK."""
