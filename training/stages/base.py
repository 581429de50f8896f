"""The `base` stage: the model that training starts from, and where each later phase leaves its own."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from ...runtime.errors import UserError
from ...runtime.runs import PHASES, is_run, open_run
from ...vlm.checkpoint import family_view, read_view
from ...vlm.config import ModelConfig
from ...vlm.families import QWEN_2_5_VL
from ...vlm.view import View
from ..config.run import SMALL_MODEL, Config
from ..sources import Sources, fingerprint
from .stage import Settings, Stage, StageContext, section

_TAIL_BYTES = 1 << 20


def run(context: StageContext) -> None:
    """Builds a small model. Any other stays where it is, and the stage's record pins which one it was."""
    if context.config.model.name == SMALL_MODEL:
        from ...vlm.small import build_small_model
        from .samples import stored_samples

        texts = (text for sample in stored_samples(context) for text in (sample.prompt.text, sample.target))
        build_small_model(context.config.small, texts, context.out / "model")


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


def model_source(name: str) -> str:
    """A hub id or a model folder. A run folder stands for its latest model."""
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
