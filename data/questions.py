"""A user's question file: CSV as in CMMLU and MMLU, JSON Lines, or a JSON list."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from ..runtime.errors import UserError
from .diagram import Question
from .schema import MAX_JSON_BYTES, naming_file, read_json
from .tables import keyword, table_rows
from .text import read_text

QUESTION_SUFFIXES = frozenset({".csv", ".tsv", ".jsonl", ".ndjson", ".json"})
_ALIASES = {
    "choices": "options",
    "groundtruth": "answer",
    "explanation": "reasoning",
    "image_path": "image",
    **{f"option_{letter}": letter for letter in "abcdefgh"},
}
_LETTERED = re.compile(r"\(?([A-Z])\s*[.):、．）：]\s*(.*)", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class QuestionItem:
    question: Question
    image: Path | None = None
    """The file's `image` field, taken from the file's own folder."""


def read_question_file(path: Path) -> list[QuestionItem]:
    """Every question of the file. One without options is a blank, and a missing answer stays empty."""
    items = []
    for place, row in read_rows(path):
        with naming_file(f"{path}: {place}"):
            image = _text(row.get("image"))
            items.append(QuestionItem(to_question(row), path.parent / image if image else None))
    if not items:
        raise UserError(f"{path}: holds no questions")
    return items


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record, with its fields under our lower-case names, after its place in the file."""
    suffix = path.suffix.lower()
    if suffix not in QUESTION_SUFFIXES:
        raise UserError(f"{path}: a question file ends in {', '.join(sorted(QUESTION_SUFFIXES))}")
    read = {".json": _json_list, ".csv": _table, ".tsv": _table}.get(suffix, _json_lines)
    for place, row in read(path):
        if not isinstance(row, dict):
            raise UserError(f"{path}: {place}: a question is a JSON object")
        yield place, {_field(key): value for key, value in row.items()}


def to_question(row: Mapping[str, Any]) -> Question:
    if not (text := _text(row.get("question"))):
        raise UserError("`question` is missing or empty")
    options, answer, reasoning = _options(row), _text(row.get("answer")), _text(row.get("reasoning"))
    if not options:
        return Question("fill_in_the_blank", text, (), answer, reasoning)
    lettered = tuple(f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False))
    return Question("multiple_choice", text, lettered, answer and _letter(answer, options), reasoning)


def _field(key: str) -> str:
    name = keyword(key)
    return _ALIASES.get(name, name)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise UserError(f"expected text, but found {value!r:.60}")
    return "" if value is None else str(value).strip()


def _options(row: Mapping[str, Any]) -> list[str]:
    """The options without their letters, from a list, from an object, or from the fields A, B, C, ..."""
    given = row.get("options") or row
    if isinstance(given, Mapping):
        by_letter = {_field(key).upper(): value for key, value in given.items()}
        options = [_text(by_letter.get(letter)) for letter in ascii_uppercase[:10]]
    elif isinstance(given, list) and len(given) <= len(ascii_uppercase):
        options = [_text(option) for option in given]
    else:
        raise UserError("`options` is a list of at most 26 texts; in a table, use the columns A, B, C, ...")
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise UserError(f"option {ascii_uppercase[options.index('')]} is empty")
    parts = [match for option in options if (match := _LETTERED.fullmatch(option))]
    if "".join(match[1].upper() for match in parts) == ascii_uppercase[: len(options)]:
        return [match[2] for match in parts]
    return options


def _letter(answer: str, options: list[str]) -> str:
    letters = list(ascii_uppercase[: len(options)])
    if answer.upper() in letters:
        return answer.upper()
    # A number could be an option's text, or its position from 0 or from 1.
    is_position = answer.isdecimal() and len(answer) < 3 and int(answer) <= len(options)
    if options.count(answer) == 1 and not is_position:
        return letters[options.index(answer)]
    match = _LETTERED.fullmatch(answer)
    if match and (letter := match[1].upper()) in letters and match[2] in ("", options[letters.index(letter)]):
        return letter
    raise UserError(
        f"`answer` is {answer!r:.60}; write the letter of one option, {letters[0]} to {letters[-1]}"
    )


def _lines(path: Path) -> list[str]:
    # str.splitlines would also break at separators that may stand inside a question.
    return io.StringIO(read_text(path, MAX_JSON_BYTES), newline=None).readlines()


def _json_list(path: Path) -> Iterator[tuple[str, Any]]:
    rows = read_json(path)
    if not isinstance(rows, list):
        raise UserError(f"{path}: expected a JSON list of questions")
    return ((f"question {number}", row) for number, row in enumerate(rows, 1))


def _json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(_lines(path), 1):
        try:
            if line.strip():
                yield f"line {number}", json.loads(line)
        except (json.JSONDecodeError, RecursionError) as error:
            raise UserError(f"{path}: line {number}: not valid JSON: {error}") from error


def _table(path: Path) -> Iterator[tuple[str, Any]]:
    for number, row in table_rows(path, _lines(path), ["question"], _field):
        if row.get("answer", "") is None:
            raise UserError(f"{path}: line {number}: the row ends before the `answer` column")
        yield f"line {number}", row
