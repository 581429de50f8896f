"""What a model folder says about itself, read without loading any weights."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import PositiveInt

from ..data.schema import Record, Version, naming_file, read_json
from ..runtime.errors import UserError
from ..runtime.versions import write_versioned
from ..tasks.config import PromptConfig
from ..tasks.frame import BoxFormat
from .config import ModelConfig
from .families import FAMILIES, Family
from .view import View

MANIFEST = "diagramnet.json"
ADAPTERS = "adapters"


class _StoredView(Record):
    box_format: BoxFormat
    max_pixels: PositiveInt | None = None
    multiple: PositiveInt
    min_pixels: PositiveInt | None = None


class _Manifest(Record):
    format_version: Version
    view: _StoredView
    adapters: tuple[str, ...] = ()
    base_folder: str | None = None
    base_hub_id: str | None = None
    prompts: PromptConfig | None = None


@dataclass(frozen=True)
class Checkpoint:
    weights: str
    """The folder or hub id of the full weights."""
    view: View
    adapters: dict[str, Path]
    """The LoRA adapter of each task that has one."""
    prompts: PromptConfig | None = None
    """How it was asked in training, where that is known."""


def read_view(config: ModelConfig) -> View:
    return read_checkpoint(config).view


def read_family(config: ModelConfig) -> Family:
    """For a model of a family that we do not know, one that claims nothing."""
    return FAMILIES.get(_model_type(_folder(read_checkpoint(config).weights)), Family())


def family_view(model_type: str, config: ModelConfig) -> View:
    """The view of a model that we have not trained yet: the settings, or else its family's habits."""
    view = replace(FAMILIES[model_type].view if model_type in FAMILIES else View(), **_chosen(config))
    if view.max_pixels is not None and view.max_pixels < view.multiple**2:
        raise UserError(f"max_pixels is {view.max_pixels}, but this model needs {view.multiple**2} or more.")
    if view.min_pixels and view.max_pixels and view.min_pixels > view.max_pixels:
        raise UserError(f"min_pixels is {view.min_pixels}, which is more than max_pixels, {view.max_pixels}.")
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


def write_manifest(
    folder: Path,
    view: View,
    prompts: PromptConfig | None = None,
    base: str | None = None,
    adapters: tuple[str, ...] = (),
) -> None:
    """Store how to ask a model, or the `adapters` of the model `base`: it may be copied out of its run."""
    manifest: dict[str, object] = {"view": asdict(view), "prompts": prompts and asdict(prompts)}
    if base is not None:
        manifest["adapters"] = adapters
        if Path(base).is_dir():
            # Relative, so that a run folder can be moved as a whole.
            manifest["base_folder"] = os.path.relpath(Path(base).resolve(), folder.resolve())
        else:
            manifest["base_hub_id"] = base
    write_versioned(folder / MANIFEST, manifest)


def _model_type(folder: Path) -> str:
    if not (folder / "config.json").exists():
        raise UserError(f"{folder} is not a model folder: it has no config.json.")
    settings = read_json(folder / "config.json")
    return str(settings.get("model_type")) if isinstance(settings, dict) else ""


def _chosen(config: ModelConfig) -> dict[str, str | int]:
    settings = {
        "box_format": config.box_format,
        "max_pixels": config.max_pixels,
        "min_pixels": config.min_pixels,
    }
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
