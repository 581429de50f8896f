"""The `base` stage: the model that training starts from, and where each later phase leaves its own."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from ...data.synth import SynthConfig
from ...runtime.errors import UserError
from ...runtime.runs import PHASES, is_run, open_run
from ...vlm.checkpoint import family_view, read_family, read_view
from ...vlm.config import ModelConfig
from ...vlm.families import FAMILIES, QWEN_2_5_VL, Family
from ...vlm.view import View
from ..config.run import SMALL_MODEL, Config
from ..config.trainers import TrainConfig
from ..sources import Sources, fingerprint
from .stage import Settings, Stage, StageContext, section

_PRIMER = TrainConfig(optimizer="muon", learning_rate=3e-3, schedule="constant", diagrams_per_device=8)
_TAIL_BYTES = 1 << 20


def run(context: StageContext) -> None:
    """Builds a small model. Any other stays where it is, and the stage's record pins which one it was."""
    if context.config.model.name != SMALL_MODEL:
        return
    from ...vlm.small import build_small_model
    from .samples import stored_samples

    small = context.config.small
    texts = (text for sample in stored_samples(context) for text in (sample.prompt.text, sample.target))
    weights = build_small_model(small, texts, context.out / ("random" if small.primer else "model"))
    if small.primer:
        _prime(context, weights)


def _prime(context: StageContext, weights: Path) -> None:
    """One pass over easy diagrams stands in for a real model's pre-training."""
    from ..trainers.job import TrainingJob
    from .samples import samples_of
    from .sft import train_sft

    config = replace(context.config, synth=SynthConfig(style="scattered"))
    easy = Sources(config).synthetic("primer", config.small.primer)
    samples = list(samples_of(config, base_view(config.model), easy, "primer"))
    job = TrainingJob(replace(config.model, name=str(weights)), samples, context.out, prompts=config.prompts)
    train_sft(_PRIMER, job)


def settings(config: Config, _: Sources) -> Settings:
    model = config.model
    if model.name == SMALL_MODEL:
        return section(config, "small") | {"dtype": model.dtype}
    return {"model": identify_model(model.name), "view": asdict(base_view(model)), "dtype": model.dtype}


def latest_model(context: StageContext) -> ModelConfig:
    """The model of the last phase among a stage's inputs."""
    phase = next((phase for phase in reversed(PHASES) if phase in context.inputs), "base")
    return phase_model(context.config.model, phase, context.inputs[phase])


def phase_model(base: ModelConfig, phase: str, folder: Path) -> ModelConfig:
    """The model that a stage left in `folder`."""
    if phase == "base" and base.name != SMALL_MODEL:
        return replace(base, name=model_source(base.name))
    return replace(base, name=str(folder / "model"))


def base_view(base: ModelConfig) -> View:
    if base.name == SMALL_MODEL:
        return family_view(QWEN_2_5_VL, base)
    return read_view(replace(base, name=model_source(base.name)))


def base_family(base: ModelConfig) -> Family:
    if base.name == SMALL_MODEL:
        return FAMILIES[QWEN_2_5_VL]
    return read_family(replace(base, name=model_source(base.name)))


def model_source(name: str) -> str:
    """A hub id or a model folder. A run folder stands for its best model."""
    path = Path(name).expanduser()
    if not is_run(path):
        return str(path.resolve()) if path.is_dir() else name
    if model := open_run(path).model:
        return str(model.resolve())
    raise UserError(f"{name}: this run has trained no language model")


def identify_model(name: str) -> str:
    """A hub id, or a digest of the ends of a folder's weight files, which tells checkpoints apart at once."""
    source = Path(model_source(name))
    weights = sorted(source.rglob("*.safetensors")) if source.is_dir() else []
    return fingerprint(map(_tail, weights)) if weights else name


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-min(_TAIL_BYTES, path.stat().st_size), os.SEEK_END)
        return file.read()


STAGE = Stage(
    run,
    settings,
    needs=lambda config: ["samples"] if config.model.name == SMALL_MODEL else [],
    trains=False,
    tracked=False,
)
