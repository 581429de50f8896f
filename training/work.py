"""What a stage is handed: a config, its inputs' folders and its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..runtime.errors import UserError
from ..runtime.runs import PHASES, is_run, open_run
from ..runtime.tracking import Tracker
from ..vlm.checkpoint import family_view, read_view
from ..vlm.config import ModelConfig
from ..vlm.view import View
from .settings import SMALL_MODEL, Config
from .sources import Sources


@dataclass(frozen=True)
class Work:
    config: Config
    sources: Sources
    inputs: Mapping[str, Path]
    """The folders of the stages that this one builds on."""
    out: Path
    tracker: Tracker

    def latest_model(self) -> ModelConfig:
        phase = next((phase for phase in reversed(PHASES) if phase in self.inputs), "base")
        return phase_model(self.config.model, phase, self.inputs[phase])


def phase_model(base: ModelConfig, phase: str, folder: Path) -> ModelConfig:
    """The model that a stage left in `folder`. Only a small base model is stored in the run."""
    if phase == "base" and base.name != SMALL_MODEL:
        return replace(base, name=model_source(base.name))
    return replace(base, name=str(folder / "model"))


def base_view(base: ModelConfig) -> View:
    if base.name == SMALL_MODEL:
        return family_view("qwen2_5_vl", base)
    return read_view(replace(base, name=model_source(base.name)))


def model_source(name: str) -> str:
    """A hub id or a model folder. A run folder stands for its latest model."""
    path = Path(name).expanduser()
    if not is_run(path):
        return str(path.resolve()) if path.is_dir() else name
    if model := open_run(path).model:
        return str(model.resolve())
    raise UserError(f"{name}: this run has trained no language model")
