"""The `detector` stage: trains the component detector on the run's diagrams."""

from pathlib import Path

from ...runtime.errors import UserError
from ..config.run import Config
from ..sources import Sources
from .stage import Settings, Stage, StageContext, section


def run(context: StageContext) -> None:
    # Only here, where rank 0 works alone: among several ranks, ultralytics waits for the others as it loads.
    from ...detector.train import train_detector

    config = context.config.detector
    train = context.sources.train(context.sources.mixed_in(config.synthetic))
    train_detector(config, train, context.sources.val(), context.out, context.tracker.log)


def settings(config: Config, sources: Sources) -> Settings:
    return section(config, "detector") | sources.describe_splits(config.detector.synthetic)


def check(config: Config, _: Sources) -> None:
    weights = config.detector.weights
    if weights not in ("scratch", "shipped") and not Path(weights).is_file():
        raise UserError(f"detector.weights is {weights!r}, but must be scratch, shipped or a checkpoint file")


STAGE = Stage(run, settings, check=check)
