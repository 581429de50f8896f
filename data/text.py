"""Users' text and text files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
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


def folded_name(name: str) -> str:
    """Windows and macOS ignore a file name's letter case, and macOS also how its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def pair_names(names: Collection[str], others: Collection[str]) -> dict[str, str]:
    """The partner of each file name that has one: the same name, or the only one that folds the same."""
    pairs = {name: name for name in names if name in others}
    alike: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, group in enumerate((names, others)):
        for name in group:
            if name not in pairs:
                alike[folded_name(name)][side].append(name)
    return pairs | {first[0]: second[0] for first, second in alike.values() if len(first) == len(second) == 1}


def markdown_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Aligned, so that it also reads well in a terminal."""
    cells = [[re.sub(r"([\\|<\[*`])", r"\\\1", str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
