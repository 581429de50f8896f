"""Finds out before a job waits in the queue that it could not load its weights."""

import json
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # pyright: ignore[reportPrivateImportUsage]

from ..conf.cluster import LauncherConfig
from ..runtime.errors import UserError


def check_model(name: str, launcher: LauncherConfig) -> None:
    """`name` is a model folder or a hub id."""
    if Path(name).is_dir():
        if missing := _missing_files(Path(name)):
            raise UserError(f"the model folder {name} lacks {', '.join(missing)}")
        return
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise UserError(f"the model {name} is neither a folder nor a hub id") from None
    config = try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and not _missing_files(Path(config).parent):
        return
    if launcher.offline:
        raise UserError(
            f"{name} is not wholly in the Hugging Face cache, and compute nodes are taken to be offline. "
            f"Run `hf download {name}` here first, or set launcher.offline=false."
        )
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except HfHubHTTPError as error:
        raise UserError(f"the hub does not give out the model {name}: {error}") from error


def _missing_files(folder: Path) -> list[str]:
    needed = {"config.json", "tokenizer_config.json"}
    index = folder / "model.safetensors.index.json"
    if index.exists():
        needed |= set(json.loads(index.read_bytes())["weight_map"].values())
    elif not any(folder.glob("pytorch_model*.bin")):
        needed.add("model.safetensors")
    return sorted(name for name in needed if not (folder / name).exists())
