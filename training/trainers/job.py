"""What a trainer is given, besides its own settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...conf.cluster import CheckpointConfig, DeepSpeedConfig
from ...runtime.tracking import Tracker
from ...tasks.config import PromptConfig
from ...tasks.samples import Sample
from ...vlm.config import ModelConfig
from ..stages.base import latest_model
from ..stages.samples import stored_samples, validation_samples
from ..stages.stage import StageContext

INCIDENTAL = ("log_steps", "gradient_checkpointing", "validations")
"""Settings of every trainer that are no reason to train a finished stage again."""


@dataclass(frozen=True)
class TrainingJob:
    model: ModelConfig
    samples: Sequence[Sample]
    out: Path
    """Training resumes from out/checkpoints, and leaves out/model."""
    tracker: Tracker = field(default_factory=Tracker)
    prompts: PromptConfig | None = None
    """How the samples ask, which is stored with the model."""
    deepspeed: DeepSpeedConfig = field(default_factory=DeepSpeedConfig)
    checkpoint: CheckpointConfig = field(default_factory=CheckpointConfig)
    validation: Sequence[Sample] = ()

    @staticmethod
    def of(context: StageContext) -> "TrainingJob":
        config = context.config
        return TrainingJob(
            latest_model(context),
            stored_samples(context),
            context.out,
            context.tracker,
            config.prompts,
            config.deepspeed,
            config.checkpoint,
            validation_samples(context),
        )
