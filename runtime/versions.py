"""Records on disk carry their format's version, so that no release misreads a later one's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .atomic import write_json
from .errors import UserError

FORMAT_VERSION = 1


def refuse_newer(version: int, known: int = FORMAT_VERSION) -> int:
    """Also serves as a pydantic validator."""
    if version > known:
        raise UserError(f"format version {version} needs a newer release; upgrade diagramnet")
    return version


def versioned(content: Mapping[str, object]) -> dict[str, object]:
    return {"format_version": FORMAT_VERSION, **content}


def write_versioned(path: Path, content: Mapping[str, object]) -> None:
    write_json(path, versioned(content))


class DamagedRecord(UserError):
    """The file is missing, cut short or not ours."""


def read_versioned(path: Path) -> dict[str, Any]:
    """What `write_versioned` was given."""
    try:
        content = json.loads(path.read_bytes())
        refuse_newer(int(content.pop("format_version")))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedRecord(f"{path}: not a readable JSON record of diagramnet's") from error
    return content
