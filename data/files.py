"""Finding users' files, and refusing those that are missing or too large."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from ..runtime.errors import UserError


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise UserError(f"{path}: {size / 1e6:,.0f} MB is over the limit of {max_bytes / 1e6:,.0f} MB")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error


def file_digest(path: Path, max_bytes: int) -> str:
    return hashlib.sha256(read_bytes(path, max_bytes)).hexdigest()


def find_files(folder: Path, suffixes: Collection[str], *, recursive: bool = False) -> list[Path]:
    """The files with one of `suffixes` in any letter case, sorted, without hidden files and folders."""
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if recursive and not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return sorted(found)


def by_stem(paths: Collection[Path]) -> dict[str, Path]:
    """Files by their name without its extension, which is how images, labels and predictions pair up."""
    files: dict[str, Path] = {}
    for path in paths:
        if (other := files.setdefault(path.stem, path)) != path:
            raise UserError(f"{other} and {path} have the same name; rename or remove one")
    return files
