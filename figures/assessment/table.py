"""CSV files as spreadsheets save them: any common separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ...runtime.errors import UserError
from ..records import one_line, read_text

T = TypeVar("T", bound=str)
_FORMULA_STARTS = ("=", "+", "-", "@")


def _keyword(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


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
            if option == _keyword(self.text(column)):
                return option
        raise self.error(f"{column} is '{self.cells[column]}', not one of {', '.join(options)}")

    def integer(self, column: str, low: int, high: int = 1_000_000) -> int:
        whole = re.fullmatch(r"(\d{1,7})(?:[.,]0{1,2})?", self.text(column))
        if not whole or not low <= int(whole[1]) <= high:
            raise self.error(f"{column} is '{self.cells[column]}', not a whole number from {low} to {high:,}")
        return int(whole[1])


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first line that names all the `required` columns."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            header = next((names for cells in reader if set(required) <= set(names := _columns(cells))), None)
            if header is None:
                continue
            lines = [(reader.line_num, [_unguarded(one_line(cell)) for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}") from error
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise UserError(f"{path}: two columns are named {repeated[0]}")
        rows = []
        for number, cells in lines:
            if any(cells[len(header) :]):
                raise UserError(f"{path}, line {number}: more cells than the header has columns")
            if any(cells) and _columns(cells) != header:
                rows.append(Row(f"{path}, line {number}", dict(zip(header, cells, strict=False))))
        if not rows:
            raise UserError(f"{path}: no rows below the header")
        return rows
    raise UserError(f"{path}: no header with the columns {', '.join(required)}")


def format_table(rows: Iterable[Mapping[str, object]], columns: list[str]) -> str:
    """CSV in which no name can run as a spreadsheet formula."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"'{v}" if str(v).startswith(_FORMULA_STARTS) else v for k, v in row.items()})
    return buffer.getvalue()


def _columns(cells: list[str]) -> list[str]:
    return [re.sub(r"^relation(?=\d)", "relation_", _keyword(cell)) for cell in cells]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


class Spellings(dict[str, str]):
    """Maps a name to the spelling in which it first appeared, so that "rag" and "RAG" are one paper."""

    def __call__(self, name: str) -> str:
        return self.setdefault(name.casefold(), name)
