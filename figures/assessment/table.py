"""The CSV files of a study, with errors that name the line and the column."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ...data.tables import keyword, table_rows
from ...runtime.errors import UserError
from ..records import one_line, read_text

T = TypeVar("T", bound=str)
# Text that looks guarded already is guarded again, so that it reads back as it was.
_FORMULA = re.compile(r"'*[-=+@]")


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def error(self, message: str) -> UserError:
        return UserError(f"{self.place}: {message}")

    def has(self, column: str) -> bool:
        return bool(self.cells.get(column))

    def text(self, column: str) -> str:
        if not self.has(column):
            raise self.error(f"{column} is empty")
        return self.cells[column]

    def choice(self, column: str, options: Collection[T]) -> T:
        for option in options:
            if option == keyword(self.text(column)):
                return option
        raise self.error(f"{column} is '{self.cells[column]}', not one of {', '.join(options)}")

    def integer(self, column: str, low: int, high: int = 1_000_000) -> int:
        whole = re.fullmatch(r"(\d{1,7})(?:[.,]0{1,2})?", self.text(column))
        if not whole or not low <= int(whole[1]) <= high:
            raise self.error(f"{column} is '{self.cells[column]}', not a whole number from {low} to {high:,}")
        return int(whole[1])


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first line that names all the `required` columns."""
    lines = io.StringIO(read_text(path)).readlines()
    rows = [
        Row(
            f"{path}: line {number}", {name: _unguarded(one_line(cell or "")) for name, cell in cells.items()}
        )
        for number, cells in table_rows(path, lines, required, _column)
    ]
    if not rows:
        raise UserError(f"{path}: no rows below the header")
    return rows


def format_table(rows: Iterable[Mapping[str, object]], columns: list[str]) -> str:
    """CSV in which no name can run as a spreadsheet formula."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"'{v}" if _FORMULA.match(str(v)) else v for k, v in row.items()})
    return buffer.getvalue()


def _column(name: str) -> str:
    return re.sub(r"^relation(?=\d)", "relation_", keyword(name))


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


class Spellings(dict[str, str]):
    """Maps a name to the spelling in which it first appeared, so that "rag" and "RAG" are one paper."""

    def __call__(self, name: str) -> str:
        return self.setdefault(name.casefold(), name)
