"""Keeping a second launch out of a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import UserError


@contextmanager
def exclusive(path: Path, complaint: str) -> Iterator[None]:
    """Hold a lock, or raise at once. The system frees it when its holder dies, so none goes stale."""
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(complaint) from None
    try:
        yield
    finally:
        lock.release()
