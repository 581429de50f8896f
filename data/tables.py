"""CSV as spreadsheets save it: any common separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from ..runtime.errors import UserError

_HEADER_WITHIN_LINES = 50
_HEADER_LENGTH = 10_000


def keyword(text: str) -> str:
    """`Central error` and `central-error` are both `central_error`."""
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


def table_rows(
    path: Path, lines: Sequence[str], required: Collection[str], column: Callable[[str], str] = keyword
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Each row's line number and cells, by the names that `column` gives the header's. A short row has None.

    The header is the first line with all the `required` columns, under whichever separator reveals it.
    """
    start, separator, header = _find_header(path, lines, required, column)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            number = start + reader.line_num
            if not any(map(str.strip, cells)) or list(map(column, cells)) == header:
                continue
            if any(map(str.strip, cells[len(header) :])):
                raise UserError(
                    f"{path}: line {number}: more cells than columns; quote any text that holds {separator!r}"
                )
            yield number, dict(zip_longest(header, cells[: len(header)]))
    except csv.Error as error:
        raise UserError(f"{path}: line {start + reader.line_num}: not valid CSV: {error}") from error


def _find_header(
    path: Path, lines: Sequence[str], required: Collection[str], column: Callable[[str], str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line[:_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True))
            if set(required) <= set(header := list(map(column, cells))):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise UserError(f"{path}: line {number}: two columns are called {repeated[0]!r}")
                return number, separator, header
    raise UserError(f"{path}: no header row that names {', '.join(f'`{name}`' for name in required)}")
