"""Results on disk, so that a rerun costs nothing. Losing them, or failing to write one, only costs time."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from .atomic import write_json
from .versions import FORMAT_VERSION


class Cache:
    """JSON values by JSON keys, of which only a hash is stored. With no folder, it keeps nothing."""

    def __init__(self, folder: str | Path | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser()

    def get(self, key: object) -> Any | None:
        with suppress(OSError, ValueError):
            return json.loads((self._folder / _file_name(key)).read_bytes()) if self._folder else None
        return None

    def put(self, key: object, value: object) -> None:
        if self._folder:
            with suppress(OSError):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Diagrams are often private.
                write_json(self._folder / _file_name(key), value)


def _file_name(key: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, key], sort_keys=True).encode()).hexdigest() + ".json"
