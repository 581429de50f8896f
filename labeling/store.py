"""Labels being corrected. `annotate` and `review` may both work on them, and neither loses an edit."""

import glob
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Literal

from filelock import FileLock

from ..data.diagram import Diagram
from ..data.files import file_digest
from ..data.images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES
from ..data.native import to_native, write_native
from ..data.schema import MAX_JSON_BYTES, Record, naming_file, read_json
from ..runtime.atomic import write_bytes, write_json
from ..runtime.errors import UserError


class Notes(Record):
    """What has been done to a diagram, which its label cannot say."""

    version: Literal[1] = 1
    reviewed: bool = False
    questions_written: bool = False
    picture: str | None = None
    """The digest of the picture that the label was made or reviewed for."""
    label: str | None = None
    """The digest of the label when it was reviewed."""


class StaleEditError(UserError):
    """The label or its picture has changed since the editor read them."""


class LabelStore:
    """A split: `images/` and `jsons/`, with our `notes/` and `originals/` beside them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._records = folder
        self._lock: FileLock | None = None

    def label_path(self, name: str) -> Path:
        return self.folder / "jsons" / f"{name}.json"

    def picture_path(self, name: str) -> Path:
        images = self.folder / "images"
        # Listing the folder for every name would be slow in a large split, so that comes last.
        usual = (images / f"{name}{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        for path in chain(usual, images.glob(f"{glob.escape(name)}.*")):
            if path.stem == name and path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
                return path
        raise UserError(f"{self.label_path(name)}: has no image in {images}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out other threads and processes. The thread that holds it may enter again."""
        self._lock = self._lock or FileLock(self._records / "notes" / ".lock")
        with self._lock:
            yield

    def revision(self, name: str) -> str:
        return f"{self._label_digest(name)}-{self._picture_digest(name)}"

    def notes(self, name: str) -> Notes:
        """A label counts as reviewed only with the picture that the reviewer saw."""
        notes = self._stored_notes(name)
        if notes.reviewed and self.picture_changed(name):
            return notes.model_copy(update={"reviewed": False})
        return notes

    def picture_changed(self, name: str) -> bool:
        noted = self._stored_notes(name).picture
        return noted is not None and noted != self._picture_digest(name)

    def note(self, name: str, **changes: bool) -> None:
        with self.locked():
            notes = self._stored_notes(name).model_dump() | changes
            if changes.get("reviewed"):
                notes["picture"] = self._picture_digest(name)
                notes["label"] = self._label_digest(name)
            write_json(self._notes_path(name), notes)

    def start(self, name: str) -> None:
        """For a label that has just been written anew: forget what was done to an earlier one of its name."""
        with self.locked():
            write_json(self._notes_path(name), Notes(picture=self._picture_digest(name)).model_dump())
            self._original_path(name).unlink(missing_ok=True)

    def require(self, name: str, revision: str) -> None:
        if self.revision(name) != revision:
            raise StaleEditError(
                f"{self.label_path(name)} or its picture has been changed elsewhere, and is left as it is"
            )

    def replace(self, name: str, diagram: Diagram, revision: str) -> str:
        """Write over the label at `revision`, and return the new one. `originals/` keeps its first form."""
        path = self.label_path(name)
        with self.locked():
            if self._is_repeat(name, diagram, revision):
                return self.revision(name)
            self.require(name, revision)
            if not self._original_path(name).exists():
                write_bytes(self._original_path(name), path.read_bytes())
            write_native(path, diagram)
            return self.revision(name)

    def _is_repeat(self, name: str, diagram: Diagram, revision: str) -> bool:
        """An editor that got no reply sends its edit again, though it may have been written."""
        same_picture = revision.endswith(self._picture_digest(name))
        return same_picture and read_json(self.label_path(name)) == to_native(diagram)

    def _notes_path(self, name: str) -> Path:
        return self._records / "notes" / f"{name}.json"

    def _original_path(self, name: str) -> Path:
        return self._records / "originals" / f"{name}.json"

    def _label_digest(self, name: str) -> str:
        return file_digest(self.label_path(name), MAX_JSON_BYTES)

    def _picture_digest(self, name: str) -> str:
        return file_digest(self.picture_path(name), MAX_IMAGE_BYTES)

    def _stored_notes(self, name: str) -> Notes:
        path = self._notes_path(name)
        if not path.exists():
            return Notes()
        content = read_json(path)
        with naming_file(path):
            return Notes.model_validate(content)


class ResultStore(LabelStore):
    """The graphs in a folder that `recognize` wrote. Their pictures may lie anywhere."""

    def __init__(self, folder: Path, pictures: Mapping[str, Path]) -> None:
        super().__init__(folder)
        self._records = folder / ".review"  # Hidden, so that no command takes the notes for results.
        self._pictures = pictures

    def label_path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def picture_path(self, name: str) -> Path:
        return self._pictures[name]

    def notes(self, name: str) -> Notes:
        """`recognize` may have run again, and nobody has seen what it wrote then."""
        notes = super().notes(name)
        is_current = notes.reviewed and notes.label == self._label_digest(name)
        return notes.model_copy(update={"reviewed": is_current})

    def replace(self, name: str, diagram: Diagram, revision: str) -> str:
        with self.locked():
            was_reviewed = self.notes(name).reviewed
            revision = super().replace(name, diagram, revision)
            if was_reviewed:
                self.note(name, reviewed=True)
            return revision
