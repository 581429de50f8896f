"""Users' text and text files."""

import re
from pathlib import Path

from ..runtime.errors import UserError
from .files import read_bytes

# Line breaks would end a comment or a statement, and XML cannot hold the rest.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]+")


def printable(text: str) -> str:
    """The text on one line, with a space for whatever a file that we write could not hold."""
    return _UNPRINTABLE.sub(" ", text)


def as_scored(text: str) -> str:
    """A question or an answer as the official score compares it."""
    return text.strip().lower()


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
