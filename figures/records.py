"""What the stored and model-written records of this package have in common."""

import hashlib
import json
import re
import unicodedata
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, ConfigDict, ValidationError

from ..data import schema
from ..data.files import read_bytes
from ..data.schema import Version
from ..data.text import printable
from ..data.text import read_text as read_utf8
from ..runtime.atomic import write_text
from ..runtime.errors import UserError
from ..runtime.versions import FORMAT_VERSION

MAX_FILE_BYTES = 20_000_000


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", printable(text)).split())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


Line = BeforeValidator(lambda value: one_line(value) if isinstance(value, str) else value)
Keyword = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Text = Annotated[str, Line]


class StrictRecord(schema.Record):
    """Unknown fields are errors: a misspelt `guard` must not pass as an unguarded route."""

    model_config = ConfigDict(extra="forbid")


class Stored(StrictRecord):
    format_version: Version = FORMAT_VERSION


R = TypeVar("R", bound=StrictRecord)


class RuleError(UserError):
    """Rules broken by a file or a model's reply, each worded so that its author can repair it."""

    def __init__(self, subject: str, problems: list[str]) -> None:
        super().__init__("\n  - ".join([f"{subject}:", *problems]))
        self.problems = problems


def parse_record(kind: type[R], text: str | bytes, subject: str) -> R:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RuleError(subject, [f"not valid JSON ({error})"]) from error
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'])) or 'top level'}: {e['msg']}" for e in error.errors()]
        raise RuleError(subject, problems) from error


def read_text(path: Path) -> str:
    """With every kind of line ending as one, so that content hashes do not depend on the editor."""
    return re.sub(r"\r\n?", "\n", read_utf8(path, MAX_FILE_BYTES))


def read_record(kind: type[R], path: Path) -> R:
    return parse_record(kind, read_bytes(path, MAX_FILE_BYTES), str(path))


def write_record(path: Path, record: StrictRecord) -> None:
    write_text(path, dump_record(record))


def dump_record(record: StrictRecord) -> str:
    return record.model_dump_json(indent=2, exclude_none=True) + "\n"
