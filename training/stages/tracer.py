"""The `tracer` stage: trains the wire tracer on the run's diagrams."""

from ...tracer.train import train_tracer
from ..config.run import Config
from ..sources import Sources
from .stage import Settings, Stage, StageContext, section


def run(context: StageContext) -> None:
    config = context.config.tracer
    train = context.sources.train(context.sources.mixed_in(config.synthetic))
    train_tracer(config, train, context.sources.val(), context.out, context.tracker.log)


def settings(config: Config, sources: Sources) -> Settings:
    return section(config, "tracer", "workers") | sources.describe_splits(config.tracer.synthetic)


def check(_: Config, sources: Sources) -> None:
    sources.check_wired("the tracer", "train only the detector", with_val=True)


STAGE = Stage(run, settings, check=check)
