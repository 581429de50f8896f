"""Settings for where a run goes, how it is sharded, how it is saved and how it is watched."""

from dataclasses import dataclass, field

_JOBS = ("synth", "detector", "tracer", "sft", "mine", "grpo", "lora", "eval")


def _check_choice(key: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{key} is {value!r}, but must be one of {', '.join(choices)}")


def _check_at_least(key: str, value: float | None, least: int) -> None:
    if value is not None and value < least:
        raise ValueError(f"{key} is {value}, but must be at least {least}")


@dataclass
class JobResources:
    """What one stage's job asks for. A field left at None takes the launcher's value."""

    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    nodes: int | None = None
    gpus: int | None = None
    """GPUs on each node, with one rank for each."""
    gpu_type: str | None = None
    cpus: int | None = None
    """Cores for each rank."""
    memory_gb: int | None = None
    """Memory for each rank."""
    time: str | None = None
    """In any of sbatch's forms: 90, 12:00:00, 2-00."""

    def __post_init__(self) -> None:
        for name, least in {"nodes": 1, "gpus": 0, "cpus": 1, "memory_gb": 1}.items():
            _check_at_least(name, getattr(self, name), least)


@dataclass
class LauncherConfig(JobResources):
    name: str = "local"
    account: str | None = None
    setup: list[str] = field(default_factory=list)
    """Shell lines that each job runs first, such as `module load cuda`."""
    sbatch: dict[str, str] = field(default_factory=dict)
    """Further sbatch options, by their long names."""
    offline: bool = True
    """Compute nodes cannot reach the model hub, so the model must be in the cache."""
    warning_seconds: int = 300
    """How long before the time limit a job is told to save."""
    max_requeues: int = 20
    stages: dict[str, JobResources] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choice("name", self.name, ("local", "slurm"))
        for stage in self.stages:
            _check_choice("a key of stages", stage, _JOBS)
        _check_at_least("warning_seconds", self.warning_seconds, 1)


@dataclass
class DeepSpeedConfig:
    enabled: bool = False
    """Shard weights, gradients and optimiser state over the ranks (ZeRO-3)."""
    offload_optimizer: bool = False
    offload_parameters: bool = False


@dataclass
class CheckpointConfig:
    every_minutes: float = 15.0
    every_steps: int | None = None
    keep: int = 2

    def __post_init__(self) -> None:
        _check_at_least("every_steps", self.every_steps, 1)
        _check_at_least("keep", self.keep, 1)


@dataclass
class TrackingConfig:
    mode: str = "offline"
    """wandb's mode. The local metrics file is written in all of them."""
    project: str = "diagramnet"
    entity: str | None = None
    upload_diagrams: bool = False

    def __post_init__(self) -> None:
        _check_choice("mode", self.mode, ("offline", "online", "disabled"))


@dataclass
class VerlConfig:
    """What `grpo.backend=verl` needs beyond the `grpo` settings."""

    python: str | None = None
    """The interpreter of verl's environment. None takes the checkout's environments/verl."""
    batch_size: int = 128
    """Prompts in a step, over all GPUs."""
    micro_batch_size: int = 4
    """Rollouts in one forward pass on a GPU."""
    save_steps: int = 10
    overrides: list[str] = field(default_factory=list)
    """verl's own overrides, applied last."""

    def __post_init__(self) -> None:
        for name in ("batch_size", "micro_batch_size", "save_steps"):
            _check_at_least(name, getattr(self, name), 1)
