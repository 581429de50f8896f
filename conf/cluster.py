"""Settings for where a run goes, how it is sharded, how it is saved and how it is watched."""

from dataclasses import field, fields
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from .settings import settings


@settings
class JobResources:
    """What one stage's job asks for. A field left at None takes the launcher's value."""

    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    nodes: PositiveInt | None = None
    gpus: NonNegativeInt | None = None
    """GPUs on each node, with one rank for each."""
    gpu_type: str | None = None
    cpus: PositiveInt | None = None
    """Cores for each rank."""
    memory_gb: PositiveInt | None = None
    """Memory for each rank."""
    time: str | None = None
    """In any of sbatch's forms: 90, 12:00:00, 2-00."""


@settings
class LauncherConfig(JobResources):
    name: Literal["local", "slurm"] = "local"
    account: str | None = None
    setup: list[str] = field(default_factory=list)
    """Shell lines that each job runs first, such as `module load cuda`."""
    sbatch: dict[str, str] = field(default_factory=dict)
    """Further sbatch options, by their long names."""
    offline: bool = True
    """Compute nodes cannot reach the model hub, so the model must be in the cache."""
    warning_seconds: PositiveInt | None = None
    """How long before the time limit a job is told to save. None derives it from its steps and saves."""
    max_requeues: int = 20
    stages: dict[str, JobResources] = field(default_factory=dict)

    def resources_of(self, stage: str) -> JobResources:
        own = self.stages.get(stage, JobResources())
        names = [entry.name for entry in fields(JobResources)]
        return JobResources(
            **{name: getattr(self if getattr(own, name) is None else own, name) for name in names}
        )


@settings
class DeepSpeedConfig:
    enabled: bool = False
    stage: Literal[2, 3] = 3
    """ZeRO-2 shards gradients and optimiser state over the ranks, and ZeRO-3 the weights too."""
    offload_optimizer: bool = False
    offload_parameters: bool = False
    lora: bool = True
    """False trains the adapters on whole copies of the model, whatever SFT and GRPO do."""

    def __post_init__(self) -> None:
        if self.offload_parameters and self.stage != 3:
            raise ValueError("only ZeRO-3 offloads parameters")

    def in_stage(self, name: str) -> "DeepSpeedConfig":
        return DeepSpeedConfig() if name == "lora" and not self.lora else self


@settings
class CheckpointConfig:
    every_minutes: float = 15.0
    every_steps: PositiveInt | None = None
    keep: PositiveInt = 2
    check_space: bool = True
    """Refuse to start if the checkpoints would not fit on the disk."""


@settings
class TrackingConfig:
    mode: Literal["offline", "online", "disabled"] = "offline"
    """wandb's mode. The local metrics file is written in all of them."""
    project: str = "diagramnet"
    entity: str | None = None
    upload_diagrams: bool = False


@settings
class VerlConfig:
    """What `grpo.backend=verl` needs beyond the `grpo` settings."""

    python: str | None = None
    """The interpreter of verl's environment. None takes the checkout's environments/verl."""
    batch_size: PositiveInt = 128
    """Prompts in a step, over all GPUs."""
    micro_batch_size: PositiveInt = 4
    """Rollouts in one forward pass on a GPU."""
    save_steps: PositiveInt = 10
    overrides: list[str] = field(default_factory=list)
    """verl's own overrides, applied last."""
