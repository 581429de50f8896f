"""What the JSON formats share: forgiving records, and errors that name the file and the field."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ..runtime.errors import UserError
from ..runtime.versions import refuse_newer
from .diagram import Box
from .files import read_bytes

MAX_JSON_BYTES = 50_000_000
MAX_COMPONENTS = 5_000


class Record(BaseModel):
    """An object in a user's file. Keys match in any letter case, and null is the same as left out."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        keys = _keys_by_lower_case(cls)
        return {keys.get(key.strip().lower(), key): item for key, item in value.items() if item is not None}


@cache
def _keys_by_lower_case(record: type[Record]) -> dict[str, str]:
    keys = (field.alias or name for name, field in record.model_fields.items())
    return {key.lower(): key for key in keys}


def _split_text(value: Any) -> Any:
    return value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value


def _check_corners(corners: list[float]) -> list[float]:
    if len(corners) != 4:
        raise ValueError(f"a box is four numbers (x1, y1, x2, y2), not {len(corners)}")
    box = Box(*corners)
    if box.width < 0 or box.height < 0:
        raise ValueError(f"{show_box(box)} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
    return corners


Version = Annotated[int, AfterValidator(refuse_newer)]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Corners = Annotated[list[Coordinate], BeforeValidator(_split_text), AfterValidator(_check_corners)]


def show_box(box: Box) -> str:
    return "[" + ", ".join(f"{corner:g}" for corner in box) + "]"


def read_json(path: Path) -> Any:
    """The parsed file. `json` takes UTF-8, -16 and -32 bytes, with or without a byte-order mark."""
    content = read_bytes(path, MAX_JSON_BYTES)
    try:
        return json.loads(content)
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid JSON: {error}") from error


@contextmanager
def naming_file(path: Path | str) -> Iterator[None]:
    """Turn the block's validation errors into a `UserError` that starts with `path`."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{path}: {_describe(error)}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _describe(error: ValidationError) -> str:
    first = error.errors(include_url=False)[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "model_type":
        message = "Input should be a JSON object"
    if isinstance(first["input"], str | int | float):
        message += f" (found {first['input']!r:.60})"
    others = f", and {error.error_count() - 1} more" if error.error_count() > 1 else ""
    return f"{field.lstrip('.') or 'top level'}: {message}{others}"
