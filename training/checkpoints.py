"""A folder of checkpoints in which every `checkpoint-N` is whole, whenever the writer dies."""

import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..runtime.errors import UserError
from ..runtime.versions import DamagedRecord, read_versioned, write_versioned

MANIFEST = "manifest.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    @property
    def drafts(self) -> Path:
        """Where a checkpoint is written before `publish` moves it into place."""
        return self.folder / ".draft"

    def publish(self, step: int, layout: str, keep: int) -> None:
        """Move the draft of `step` into place, and only then delete all but the last `keep`."""
        draft = self.drafts / f"checkpoint-{step}"
        sizes = {}
        for path in sorted(draft.rglob("*")):
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
                sizes[path.relative_to(draft).as_posix()] = path.stat().st_size
        write_versioned(draft / MANIFEST, {"layout": layout, "sizes": sizes})
        # Any at or past this step were passed over as damaged when training resumed.
        for stale in self._saved():
            if _step(stale) >= step:
                shutil.rmtree(stale)
        draft.rename(self.folder / draft.name)
        for old in self._saved()[:-keep]:
            shutil.rmtree(old)
        self.discard_drafts()

    def discard_drafts(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)

    def latest(self, layout: str) -> Path | None:
        """The newest whole checkpoint. It must have been saved with the same `layout` of ranks."""
        for path in reversed(self._saved()):
            manifest = _manifest_if_whole(path)
            if manifest is None:
                logger.warning("%s is damaged, so training falls back to what came before it.", path)
            elif manifest["layout"] != layout:
                raise UserError(
                    f"{path} was saved by {manifest['layout']}, and cannot be resumed by {layout}. "
                    f"Launch as before, or delete {self.folder} to start this stage again."
                )
            else:
                return path
        return None

    def _saved(self) -> list[Path]:
        numbered = (path for path in self.folder.glob("checkpoint-*") if path.name.split("-", 1)[1].isdigit())
        return sorted(numbered, key=_step)


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def _manifest_if_whole(checkpoint: Path) -> dict | None:
    try:
        manifest = read_versioned(checkpoint / MANIFEST)
    except DamagedRecord:
        return None
    files = {checkpoint / name: size for name, size in manifest["sizes"].items()}
    return manifest if all(path.is_file() and path.stat().st_size == n for path, n in files.items()) else None
