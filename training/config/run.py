"""A run's whole config, typed. Every field is an override; `compose.py` fills them from conf/."""

from dataclasses import field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from ...conf.cluster import CheckpointConfig, DeepSpeedConfig, LauncherConfig, TrackingConfig, VerlConfig
from ...conf.settings import Share, settings
from ...data.synth.config import SynthConfig
from ...detector.config import DetectorConfig
from ...rewards.compound import RewardWeights
from ...tasks.config import PromptConfig
from ...tasks.prompts import Task
from ...tracer.config import TracerConfig
from ...vlm.config import ModelConfig, SmallModelConfig
from ..stages import COMMANDS, PIPELINE
from .trainers import GrpoConfig, LoraConfig, TrainConfig

SMALL_MODEL = "small"
"""The `model.name` that stands for a Qwen2.5-VL built offline, with random weights."""


def _as_path(value: object) -> Path:
    if not isinstance(value, str | int | float | Path) or value == "":
        raise ValueError("must be a path")
    return Path(str(value)).expanduser().resolve()


Location = Annotated[Path, BeforeValidator(_as_path)]


@settings
class RunConfig:
    dir: Location = Path("runs/default")
    overwrite: bool = False
    """Allow replacing stages whose config or inputs have changed. Unchanged ones are still skipped."""


@settings
class DataConfig:
    root: Location | None = None
    """One folder for each split. None uses synthetic diagrams alone."""
    train_split: str = "train"
    val_split: str | None = "val"
    """None validates on synthetic diagrams."""
    train_limit: PositiveInt | None = None
    val_limit: PositiveInt | None = None
    synthetic: NonNegativeInt = 200
    """Synthetic diagrams in the language model's training data; without `root`, in every stage's."""
    synthetic_val: PositiveInt = 40
    questions: list[Location] = field(default_factory=list)
    """CSV, JSON or JSON Lines files of questions with their answers."""
    generated_questions: NonNegativeInt = 0
    """Questions with exact answers to make for each labelled diagram that has none."""
    per_diagram: dict[Task, NonNegativeInt | None] = field(default_factory=dict)
    """The most samples of a task to take from one diagram. None takes all."""

    def __post_init__(self) -> None:
        if self.root is None and not self.synthetic:
            raise ValueError("there is nothing to train on: set data.root, or data.synthetic above 0")


@settings
class DetectorSettings(DetectorConfig):
    synthetic: NonNegativeInt = 0
    """Synthetic diagrams mixed with those of `data.root`."""


@settings
class TracerSettings(TracerConfig):
    synthetic: NonNegativeInt = 0
    """Synthetic diagrams mixed with those of `data.root`."""


@settings
class MineConfig:
    diagrams: PositiveInt | None = None
    """How many of the training diagrams are examined. None takes all."""
    attempts: Annotated[int, Field(ge=2)] = 8
    """The paper's K."""
    small_side: NonNegativeFloat = 14.0
    """A symbol narrower than this, in the pixels that the model sees, has low resolution."""
    hidden_share: Share = 0.1
    """A symbol is partly hidden if another box covers this much of it."""
    alike: Share = 0.9
    """Two symbols are one icon reused if their thumbnails correlate this well."""
    fan: PositiveInt = 3
    crossings: PositiveInt = 2
    max_samples: PositiveInt | None = None
    """None keeps as many as are hard."""
    shares: dict[Task, Share] = field(
        default_factory=lambda: {"listing": 0.1, "localization": 0.1, "connection": 0.6, "qa": 0.2}
    )
    """Each task's part of `max_samples`. A task with none is left out."""
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if not any(self.shares.values()):
            raise ValueError("mine.shares must give some task a share")


@settings
class EvalConfig:
    split: str | None = None
    """A folder of `data.root`. None takes the validation diagrams."""
    mode: Literal["workflow", "one_pass", "end_to_end", "hybrid", "tracer"] = "workflow"
    boxes: Literal["labelled", "detected"] = "labelled"
    blank: bool = False
    """Show every model a white page. The run's own result always has such a row for its best phase."""
    phases: list[Literal["base", "sft", "grpo", "lora"]] | None = None
    """None takes all that the run has."""
    model: str | None = None
    """A model to score in place of the run's: a folder, a hub id, or its name at `base_url`."""
    base_url: str | None = None
    key_variable: str = "OPENAI_API_KEY"
    concurrency: PositiveInt = 8
    main: bool = False
    """Whether this is the run's own result, kept in eval/ and scores.json. `pipeline` sets it."""

    def __post_init__(self) -> None:
        if self.base_url and not self.model:
            raise ValueError("eval.base_url needs eval.model, the model's name at that address")


@settings
class Config:
    model: ModelConfig
    reward: RewardWeights
    run: RunConfig = field(default_factory=RunConfig)
    seed: NonNegativeInt = 0
    stages: Annotated[list[str], Field(min_length=1)] = field(default_factory=lambda: list(PIPELINE))
    """What `pipeline` runs."""
    data: DataConfig = field(default_factory=DataConfig)
    synth: SynthConfig = field(default_factory=SynthConfig)
    prompts: PromptConfig = field(default_factory=PromptConfig)
    small: SmallModelConfig = field(default_factory=SmallModelConfig)
    detector: DetectorSettings = field(default_factory=DetectorSettings)
    tracer: TracerSettings = field(default_factory=TracerSettings)
    sft: TrainConfig = field(default_factory=TrainConfig)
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

    def __post_init__(self) -> None:
        if self.data.root is None and self.eval.split:
            raise ValueError("eval.split names a folder of data.root, which is not set")
        if self.deepspeed.enabled and "muon" in (
            self.sft.optimizer,
            self.grpo.optimizer,
            self.lora.optimizer,
        ):
            raise ValueError("Muon needs whole matrices, which DeepSpeed cuts up: set the optimizer to adamw")
        for key, names, known in (
            ("stages", self.stages, PIPELINE),
            ("launcher.stages", self.launcher.stages, COMMANDS),
        ):
            if unknown := set(names) - set(known):
                raise ValueError(f"{key} has {min(unknown)}, but takes only {', '.join(known)}")
