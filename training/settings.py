"""A run's whole config, typed. Every field is an override; `compose.py` fills them from conf/."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, with_config

from ..conf.cluster import CheckpointConfig, DeepSpeedConfig, LauncherConfig, TrackingConfig, VerlConfig
from ..data.synth.config import SynthConfig
from ..detector.config import DetectorConfig
from ..rewards.compound import RewardWeights
from ..tasks.prompts import Task
from ..tracer.config import TracerConfig
from ..vlm.config import ModelConfig, SmallModelConfig
from .config import GrpoConfig, LoraConfig, SftConfig

SMALL_MODEL = "small"
"""The `model.name` that stands for a Qwen2.5-VL built offline, with random weights."""


def _as_path(value: object) -> Path:
    if not isinstance(value, str | int | float | Path) or value == "":
        raise ValueError("must be a path")
    return Path(str(value)).expanduser().resolve()


Location = Annotated[Path, BeforeValidator(_as_path)]
Share = Annotated[float, Field(ge=0, le=1)]
PipelineStage = Literal["detector", "sft", "mine", "grpo", "lora", "eval"]


@dataclass(frozen=True)
class RunConfig:
    dir: Location = Path("runs/default")
    overwrite: bool = False
    """Allow replacing stages whose config or inputs have changed. Unchanged ones are still skipped."""


@dataclass(frozen=True)
class DataConfig:
    root: Location | None = None
    """One folder for each split. None uses synthetic diagrams alone."""
    train_split: str = "train"
    val_split: str | None = "val"
    """None validates on synthetic diagrams."""
    held_out: list[str] = field(default_factory=lambda: ["public", "test"])
    """Further splits that, where they exist, no training image may copy."""
    train_limit: PositiveInt | None = None
    val_limit: PositiveInt | None = None
    synthetic: NonNegativeInt = 0
    """Synthetic diagrams in the language model's training data; without `root`, in every stage's."""
    synthetic_val: PositiveInt = 40
    questions: list[Location] = field(default_factory=list)
    """CSV, JSON or JSON Lines files of questions with their answers."""
    per_diagram: dict[Task, NonNegativeInt | None] = field(default_factory=dict)
    """The most samples of a task to take from one diagram. None takes all."""


@dataclass(frozen=True)
class PromptConfig:
    """How the model is asked. Recognition with the run follows it."""

    marks: bool = False
    """Number the boxes on the picture that Connection sees."""
    neighbours: bool = False
    """Tell each Connection question the nearest box on each side."""
    graph: bool = True
    """Give questions the graph as text."""
    reason: bool = True
    """Questions are answered step by step."""


@dataclass
class DetectorStage(DetectorConfig):
    synthetic: NonNegativeInt = 0
    """Synthetic diagrams mixed with those of `data.root`."""


@dataclass
class TracerStage(TracerConfig):
    synthetic: NonNegativeInt = 0
    """Synthetic diagrams mixed with those of `data.root`."""


@dataclass(frozen=True)
class MineConfig:
    diagrams: PositiveInt | None = None
    """How many of the training diagrams are examined. None takes all."""
    attempts: Annotated[int, Field(ge=2)] = 8
    """The paper's K."""
    temperature: Annotated[float, Field(gt=0)] = 1.0
    top_p: Share = 1.0
    top_k: NonNegativeInt = 0
    max_new_tokens: PositiveInt = 512
    pass_iou: Share = 0.5
    """A box passes from this IoU. Other answers must be wholly right."""
    small_side: float = 14.0
    """A symbol narrower than this, in the pixels that the model sees, has low resolution."""
    hidden_share: Share = 0.1
    """A symbol is partly hidden if another box covers this much of it."""
    alike: Share = 0.9
    """Two symbols are one icon reused if their thumbnails correlate this well."""
    fan: PositiveInt = 3
    crossings: PositiveInt = 2
    max_samples: PositiveInt | None = None
    """None keeps every hard sample."""
    shares: dict[Task, Share] = field(default_factory=dict)
    """Each task's part of `max_samples`. A task with none is left out."""
    seed: int = 0


@dataclass(frozen=True)
class EvalConfig:
    split: str | None = None
    """A folder of `data.root`. None takes the validation diagrams."""
    mode: Literal["workflow", "one_pass", "end_to_end", "hybrid", "tracer"] = "workflow"
    boxes: Literal["labelled", "detected"] = "labelled"
    blank: bool = False
    """Show the model a white page, to see how much comes from the coordinates alone."""
    phases: list[Literal["base", "sft", "grpo", "lora"]] | None = None
    """None takes all that the run has."""
    model: str | None = None
    """A model to score in place of the run's: a folder, a hub id, or its name at `base_url`."""
    base_url: str | None = None
    key_variable: str = "OPENAI_API_KEY"
    concurrency: PositiveInt = 8
    main: bool = False
    """Whether this is the run's own result, kept in eval/ and scores.json. `pipeline` sets it."""


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False))
@dataclass(frozen=True)
class Config:
    model: ModelConfig
    reward: RewardWeights
    run: RunConfig = field(default_factory=RunConfig)
    seed: NonNegativeInt = 0
    stages: list[PipelineStage] = field(
        default_factory=lambda: ["detector", "sft", "mine", "grpo", "lora", "eval"]
    )
    """What `pipeline` runs."""
    data: DataConfig = field(default_factory=DataConfig)
    synth: SynthConfig = field(default_factory=SynthConfig)
    prompts: PromptConfig = field(default_factory=PromptConfig)
    small: SmallModelConfig = field(default_factory=SmallModelConfig)
    detector: DetectorStage = field(default_factory=DetectorStage)
    tracer: TracerStage = field(default_factory=TracerStage)
    sft: SftConfig = field(default_factory=SftConfig)
    mine: MineConfig = field(default_factory=MineConfig)
    grpo: GrpoConfig = field(default_factory=GrpoConfig)
    lora: LoraConfig = field(default_factory=LoraConfig)
    eval: EvalConfig = field(default_factory=EvalConfig)
    launcher: LauncherConfig = field(default_factory=LauncherConfig)
    deepspeed: DeepSpeedConfig = field(default_factory=DeepSpeedConfig)
    checkpoint: CheckpointConfig = field(default_factory=CheckpointConfig)
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    verl: VerlConfig = field(default_factory=VerlConfig)
    dry_run: bool = False
