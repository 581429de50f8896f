"""Finding users' files, and refusing those that are missing or too large."""

import hashlib
import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..runtime.errors import UserError

_MAX_NAME_BYTES = 255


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
    files = walk_files(folder, _refuse, recursive=recursive)
    return [path for path in files if path.suffix.lower() in suffixes]


def walk_files(
    folder: Path, on_error: Callable[[OSError], None], *, recursive: bool = True, without: Path | None = None
) -> list[Path]:
    """Every file that is not hidden, sorted. Links to folders are followed, and each folder is read once."""
    top = folder.resolve()
    seen = {top, *top.parents, *([without.resolve()] if without else [])}
    found = []
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        found += [Path(parent, name) for name in names if not _is_hidden(name)]
        visible = sorted(name for name in folders if recursive and not _is_hidden(name))
        folders.clear()
        for name in visible:
            path = Path(parent, name)
            real = path.resolve()
            # What a link shows of the folder itself is found under its true name.
            if real not in seen and not (path.is_symlink() and real.is_relative_to(top)):
                seen.add(real)
                folders.append(name)
    return sorted(found)


def fitting_stem(stem: str, suffix: str) -> str:
    """The stem, or if that would make too long a file name, its start and a digest of the whole."""
    if len(os.fsencode(stem + suffix)) <= _MAX_NAME_BYTES:
        return stem
    digest = "~" + hashlib.sha256(os.fsencode(stem)).hexdigest()[:8]
    while len(os.fsencode(stem + digest + suffix)) > _MAX_NAME_BYTES:
        stem = stem[:-1]
    return stem + digest


def by_stem(paths: Collection[Path]) -> dict[str, Path]:
    """Files by their name without its extension, which is how images, labels and predictions pair up."""
    files: dict[str, Path] = {}
    for path in paths:
        if (other := files.setdefault(path.stem, path)) != path:
            raise UserError(f"{other} and {path} have the same name; rename or remove one")
    return files


def _is_hidden(name: str) -> bool:
    """Office's lock files start with `~$`."""
    return name.startswith((".", "~$"))


def _refuse(error: OSError) -> None:
    raise UserError(f"{error.filename}: {error.strerror}") from error
