"""A split that is being labelled. `annotate` and `review` may both work on it, and neither loses an edit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ..data.diagram import Diagram
from ..data.files import file_digest
from ..data.native import write_native
from ..data.schema import MAX_JSON_BYTES, Record, naming_file, read_json
from ..runtime.atomic import write_bytes, write_json
from ..runtime.errors import UserError


class Notes(Record):
    """What has been done to a diagram, which its label cannot say."""

    version: Literal[1] = 1
    reviewed: bool = False
    questions_written: bool = False


class StaleEditError(UserError):
    """The label has changed since the editor read it."""


class LabelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def label_path(self, name: str) -> Path:
        return self.folder / "jsons" / f"{name}.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        with FileLock(self.folder / "notes" / ".lock"):
            yield

    def revision(self, name: str) -> str:
        return file_digest(self.label_path(name), MAX_JSON_BYTES)

    def notes(self, name: str) -> Notes:
        if not (path := self.folder / "notes" / f"{name}.json").exists():
            return Notes()
        content = read_json(path)
        with naming_file(path):
            return Notes.model_validate(content)

    def note(self, name: str, **changes: bool) -> None:
        with self.locked():
            write_json(self.folder / "notes" / f"{name}.json", self.notes(name).model_dump() | changes)

    def replace(self, name: str, diagram: Diagram, revision: str) -> str:
        """Write over the label at `revision`, and return the new one. `originals/` keeps its first form."""
        path, original = self.label_path(name), self.folder / "originals" / f"{name}.json"
        with self.locked():
            if self.revision(name) != revision:
                raise StaleEditError(f"{path} has been changed elsewhere, and is left as it is")
            if not original.exists():
                write_bytes(original, path.read_bytes())
            write_native(path, diagram)
            return self.revision(name)
