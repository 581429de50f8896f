"""What a model folder says about itself, read without loading any weights."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, PositiveInt, field_validator

from ..data.schema import Record, naming_file, read_json
from ..runtime.atomic import write_json
from ..runtime.errors import UserError
from ..tasks.frame import BoxFormat
from .config import ModelConfig
from .view import View

FORMAT_VERSION = 1
MANIFEST = "diagramnet.json"
ADAPTERS = "adapters"

_FAMILY_VIEWS = {
    "qwen2_5_vl": View("pixels", max_pixels=1280 * 28 * 28, multiple=28),
    "idefics3": View("normalized", max_pixels=512 * 512, multiple=512),
}


class _StoredView(Record):
    box_format: BoxFormat
    max_pixels: PositiveInt | None = None
    multiple: PositiveInt


class _Manifest(Record):
    format_version: int
    view: _StoredView
    adapters: tuple[str, ...] = ()
    base_folder: str | None = None
    base_hub_id: str | None = None
    prompts: dict[Literal["marks", "neighbours", "graph", "reason"], bool] = Field(default_factory=dict)

    @field_validator("format_version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError("saved by a newer diagramnet. Upgrade to load it")
        return version


@dataclass(frozen=True)
class Checkpoint:
    weights: str
    """The folder or hub id of the full weights."""
    view: View
    adapters: dict[str, Path]
    """The LoRA adapter of each task that has one."""
    prompts: dict[Any, bool] = field(default_factory=dict)
    """The `prompts` settings that it was trained with, where they are known."""


def read_view(config: ModelConfig) -> View:
    return read_checkpoint(config).view


def family_view(model_type: str, config: ModelConfig) -> View:
    """The view of a model that we have not trained yet: the settings, or else its family's habits."""
    view = replace(_FAMILY_VIEWS.get(model_type, View()), **_chosen(config))
    if view.box_format not in get_args(BoxFormat):
        raise UserError(f"box_format is {view.box_format!r}, but must be pixels or normalized.")
    if view.max_pixels is not None and view.max_pixels < view.multiple**2:
        raise UserError(f"max_pixels is {view.max_pixels}, but this model needs {view.multiple**2} or more.")
    return view


def read_checkpoint(config: ModelConfig) -> Checkpoint:
    folder = _folder(config.name)
    if not (folder / MANIFEST).exists():
        return Checkpoint(config.name, family_view(_model_type(folder), config), {})
    content = read_json(folder / MANIFEST)
    with naming_file(folder / MANIFEST):
        manifest = _Manifest.model_validate(content)
    view = View(**manifest.view.model_dump())
    for name, value in _chosen(config).items():
        if value != getattr(view, name):
            raise UserError(
                f"{config.name} was trained with {name}={getattr(view, name)}, and its boxes would be wrong "
                f"with {name}={value}. Leave {name} unset to follow the checkpoint."
            )
    weights = manifest.base_hub_id or config.name
    if manifest.base_folder:
        weights = str((folder / manifest.base_folder).resolve())
        if not Path(weights).is_dir():
            raise UserError(f"{config.name} holds adapters for the model in {weights}, which is missing.")
    adapters = {task: folder / ADAPTERS / task for task in manifest.adapters}
    return Checkpoint(weights, view, adapters, manifest.prompts)


def write_manifest(folder: Path, view: View, base: str | None = None, adapters: tuple[str, ...] = ()) -> None:
    """Store the view with a model, or with the `adapters` of the model `base`."""
    manifest: dict[str, object] = {"format_version": FORMAT_VERSION, "view": asdict(view)}
    if base is not None:
        manifest["adapters"] = adapters
        if Path(base).is_dir():
            # Relative, so that a run folder can be moved as a whole.
            manifest["base_folder"] = os.path.relpath(Path(base).resolve(), folder.resolve())
        else:
            manifest["base_hub_id"] = base
    write_json(folder / MANIFEST, manifest)


def store_prompts(folder: Path, prompts: Mapping[str, bool]) -> None:
    """Note how the models under `folder` were asked, as one may be copied out of its run."""
    for path in folder.rglob(MANIFEST):
        write_json(path, read_json(path) | {"prompts": prompts})


def _model_type(folder: Path) -> str:
    if not (folder / "config.json").exists():
        raise UserError(f"{folder} is not a model folder: it has no config.json.")
    settings = read_json(folder / "config.json")
    return str(settings.get("model_type")) if isinstance(settings, dict) else ""


def _chosen(config: ModelConfig) -> dict[str, str | int]:
    settings = {"box_format": config.box_format, "max_pixels": config.max_pixels}
    return {name: value for name, value in settings.items() if value is not None}


def _folder(name: str) -> Path:
    path = Path(name)
    if path.is_dir():
        return path
    # A mistyped folder must not be looked up on the network.
    if len(path.parts) != 2 or name.startswith((".", "~")) or path.parent.exists():
        raise UserError(f"{name}: no such model folder. A hub id has the form OWNER/NAME.")
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=["config.json", MANIFEST, f"{ADAPTERS}/*"]))
    except Exception as error:  # The hub's errors share no base class.
        raise UserError(f"{name} is not a folder here, and the hub did not give it: {error}") from error
