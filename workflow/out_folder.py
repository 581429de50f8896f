"""Writing results without destroying labels, corrections, or the results of another picture."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..runtime.atomic import write_bytes
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder


class OutFolder:
    """A file is replaced only if we wrote it, for the same source, and nobody has changed it since.

    The record of that lies in the user's cache, so the folder holds nothing but results. Losing the record
    only makes us more careful.
    """

    def __init__(self, folder: Path, overwrite: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._overwrite = folder, overwrite
        self._record = cache_folder("written") / _digest(os.fsencode(folder.resolve()))
        self._written: set[str] = set()
        with suppress(OSError):
            self._written = set(self._record.read_text().split())

    def write(self, source: Path, files: Mapping[str, bytes]) -> None:
        """All of a diagram's files by name, or none of them."""
        for name, content in files.items():
            path = self._folder / name
            if self._overwrite or not path.exists() or (old := path.read_bytes()) == content:
                continue
            if _receipt(source, name, old) not in self._written:
                raise UserError(
                    f"{path} is not an unchanged result for {source}, so it is kept; "
                    "choose another --out, or pass --overwrite"
                )
        with suppress(OSError):
            self._record.parent.mkdir(parents=True, exist_ok=True)
            with self._record.open("a") as record:
                receipts = {_receipt(source, name, content) for name, content in files.items()}
                record.writelines(f"{receipt}\n" for receipt in receipts - self._written)
        for name, content in files.items():
            write_bytes(self._folder / name, content)


def _receipt(source: Path, name: str, content: bytes) -> str:
    return _digest(b"\0".join([os.fsencode(source.resolve()), os.fsencode(name), content]))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
