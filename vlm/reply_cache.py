"""Replies of served models on disk, so that a rerun costs nothing. Prompts and pictures are only hashed."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..runtime.atomic import write_json

FORMAT_VERSION = 1


class ReplyCache:
    """With no folder, it keeps nothing."""

    def __init__(self, folder: str | Path | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser()
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Replies describe private diagrams.

    def key(self, request: object) -> str:
        return hashlib.sha256(json.dumps([FORMAT_VERSION, request], sort_keys=True).encode()).hexdigest()

    def get(self, key: str) -> dict[str, Any] | None:
        if self._folder is None:
            return None
        try:
            return json.loads((self._folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, reply: dict[str, Any]) -> None:
        if self._folder:
            write_json(self._folder / f"{key}.json", reply)
