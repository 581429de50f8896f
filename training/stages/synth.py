"""The `synth` stage: draws, once and up front, the synthetic diagrams that the other stages will ask for."""

from ..config.run import Config
from ..sources import Sources
from .stage import Settings, Stage, StageContext


def run(context: StageContext) -> None:
    if count := _most_wanted(context.config):
        context.sources.synthetic("train", count)
        context.sources.synthetic("val", context.config.data.synthetic_val)


def settings(config: Config, sources: Sources) -> Settings:
    return {"train": sources.describe([], _most_wanted(config)), "val": config.data.synthetic_val}


def _most_wanted(config: Config) -> int:
    return max(config.data.synthetic, config.detector.synthetic, config.tracer.synthetic)


STAGE = Stage(run, settings, trains=False, tracked=False, only_adds=True)
