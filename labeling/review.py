"""The diagrams under review, in the order in which they need a person."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.diagram import Diagram
from ..data.images import encode_image, image_size, load_image
from ..data.labels import read_diagram
from ..data.native import NativeFile, to_native
from ..data.order import has_placeholder_names, with_unique_names
from ..data.schema import Record, naming_file
from ..data.splits import check_split, summarize_faults
from ..reader import read_names
from ..runtime.errors import UserError
from .store import LabelStore


class SavedEdit(Record):
    label: NativeFile
    revision: str


@dataclass
class Entry:
    name: str
    image: Path
    confidence: float | None
    reviewed: bool


def confidence(diagram: Diagram) -> float | None:
    """That of the most doubtful label. Finding nothing, or no wires, is the most doubtful result."""
    if not diagram.components or not diagram.is_wired:
        return 0.0
    known = [label.confidence for label in (*diagram.components, *diagram.edges)]
    return min((value for value in known if value is not None), default=None)


class Review:
    def __init__(self, folder: Path) -> None:
        if not (folder / "jsons").is_dir():
            raise UserError(
                f"{folder}: not a split, which holds images/ and jsons/; `diagramnet annotate` makes one"
            )
        self._store = LabelStore(folder)
        examples, self.faults = check_split(folder)
        if not examples:
            raise UserError(summarize_faults(self.faults) or f"{folder}: no diagrams in images/ and jsons/")
        self.entries = [
            Entry(e.name, e.image, confidence(e.diagram), self._store.notes(e.name).reviewed)
            for e in examples
        ]
        self.entries.sort(key=lambda e: (e.reviewed, 2 if e.confidence is None else e.confidence))

    def listing(self) -> list[dict[str, Any]]:
        return [{"name": e.name, "confidence": e.confidence, "reviewed": e.reviewed} for e in self.entries]

    def picture(self, entry: Entry) -> bytes:
        """As our loader sees it, since a browser might turn or colour the file differently."""
        return encode_image(load_image(entry.image), compress_level=1)

    def read(self, entry: Entry) -> dict[str, Any]:
        revision = self._store.revision(entry.name)
        diagram = read_diagram(self._store.label_path(entry.name), image_size(entry.image))
        # Once a person had renamed one, the rest would pass for true names.
        if has_placeholder_names(diagram):
            diagram = with_unique_names(diagram, read_names(load_image(entry.image), diagram.boxes))
        label = to_native(diagram)
        for component in label["components"]:
            del component["inputs"], component["outputs"]
            component.pop("unanswered", None)  # Whoever edits the label now answers for it.
        return {"label": label, "revision": revision}

    def save(self, entry: Entry, content: bytes) -> dict[str, Any]:
        with naming_file(entry.name):
            edit = SavedEdit.model_validate_json(content)
            diagram = edit.label.to_diagram(image_size(entry.image))
        return {"revision": self._store.replace(entry.name, diagram, edit.revision)}

    def mark(self, entry: Entry, reviewed: bool) -> None:
        self._store.note(entry.name, reviewed=reviewed)
        entry.reviewed = reviewed
