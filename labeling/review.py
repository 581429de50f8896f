"""The diagrams under review, in the order in which they need a person."""

import hashlib
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.diagram import Diagram
from ..data.images import encode_image, image_size, load_image
from ..data.labels import read_diagram
from ..data.native import to_native
from ..data.order import has_placeholder_names, with_unique_names
from ..data.schema import naming_file
from ..data.splits import check_split, summarize_faults
from ..export.formats import FORMATS
from ..reader import read_names
from ..runtime.errors import UserError
from .edits import LabelEdit, page_label
from .results import check_results
from .store import LabelStore, ResultStore

_NAMES_WERE_READ = "These names were read from the picture. They are stored when you edit or accept."
_PICTURE_CHANGED = "The picture has changed since this label was made or accepted. Check all of it."


@dataclass
class Entry:
    name: str
    image: Path
    confidence: float | None
    reviewed: bool

    @property
    def id(self) -> str:
        """Unlike its place in the list, this is the same after a restart."""
        return hashlib.sha256(os.fsencode(self.name)).hexdigest()[:16]


def confidence(diagram: Diagram) -> float | None:
    """That of the most doubtful label. Finding nothing, or no wires, is the most doubtful result."""
    if not diagram.components or not diagram.is_wired:
        return 0.0
    known: list[float | None] = []
    for component in diagram.components:
        known += [component.confidence, component.text_confidence, component.kind_confidence]
    for wire in (*diagram.edges, *diagram.ports):
        known += [wire.confidence, wire.sign_confidence]
    return min((value for value in known if value is not None), default=None)


class Review:
    def __init__(
        self, folder: Path, images: Path | None = None, names: Collection[str] | None = None
    ) -> None:
        """`folder` is a split, or holds the graphs of the pictures in `images`. `names` picks some."""
        self.folder = folder
        if (folder / "jsons").is_dir():
            examples, self.faults = check_split(folder)
            self._store = LabelStore(folder)
        else:
            examples, self.faults = check_results(folder, images)
            self._store = ResultStore(folder, {example.name: example.image for example in examples})
        self.entries = [
            Entry(example.name, example.image, confidence(example.diagram), self._is_reviewed(example.name))
            for example in examples
            if names is None or example.name in names
        ]
        if not self.entries:
            raise UserError(summarize_faults(self.faults) or f"{folder}: no diagrams in images/ and jsons/")
        self.entries.sort(key=lambda e: (e.reviewed, 2 if e.confidence is None else e.confidence))
        self.by_id = {entry.id: entry for entry in self.entries}

    def listing(self) -> list[dict[str, Any]]:
        return [
            {"id": entry.id, "name": entry.name, "confidence": entry.confidence, "reviewed": entry.reviewed}
            for entry in self.entries
        ]

    def picture(self, entry: Entry) -> bytes:
        """As our loader sees it, since a browser might turn or colour the file differently."""
        return encode_image(load_image(entry.image), compress_level=1)

    def read(self, entry: Entry) -> dict[str, Any]:
        revision = self._store.revision(entry.name)
        diagram = self._stored(entry)
        notice = ""
        # Once a person had renamed one, the rest would pass for true names.
        if has_placeholder_names(diagram):
            diagram = with_unique_names(diagram, read_names(load_image(entry.image), diagram.boxes))
            notice = _NAMES_WERE_READ
        entry.reviewed = self._is_reviewed(entry.name)
        return {
            "label": page_label(diagram),
            "revision": revision,
            "reviewed": entry.reviewed,
            "path": str(self._store.label_path(entry.name)),
            "notice": _PICTURE_CHANGED if self._store.picture_changed(entry.name) else notice,
        }

    def save(self, entry: Entry, edit: LabelEdit) -> str:
        """Returns the new revision."""
        return self._store.replace(entry.name, self._edited(entry, edit), edit.revision)

    def accept(self, entry: Entry, edit: LabelEdit) -> str:
        """Store what the page shows and mark it reviewed, unless the page is out of date."""
        with self._store.locked():
            self._store.require(entry.name, edit.revision)
            is_stored = to_native(self._edited(entry, edit)) == to_native(self._stored(entry))
            revision = edit.revision if is_stored else self.save(entry, edit)
            self._store.note(entry.name, reviewed=True)
        entry.reviewed = True
        return revision

    def reopen(self, entry: Entry) -> None:
        self._store.note(entry.name, reviewed=False)
        entry.reviewed = False

    def export(self, entry: Entry, edit: LabelEdit) -> dict[str, str]:
        if edit.format not in FORMATS:
            raise UserError(f"{edit.format!r} is not one of {', '.join(FORMATS)}")
        form = FORMATS[edit.format]
        return {"name": entry.name + form.suffix, "text": form.render(self._edited(entry, edit), entry.name)}

    def _stored(self, entry: Entry) -> Diagram:
        return read_diagram(self._store.label_path(entry.name), image_size(entry.image))

    def _edited(self, entry: Entry, edit: LabelEdit) -> Diagram:
        with naming_file(entry.name):
            return edit.label.to_diagram(image_size(entry.image))

    def _is_reviewed(self, name: str) -> bool:
        notes = self._store.notes(name)
        if notes.reviewed and notes.picture is None:  # The first release did not note the picture.
            self._store.note(name, reviewed=True)
        return notes.reviewed
