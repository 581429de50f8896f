"""The rows of YOLO's text files. They do not say whether they hold a box, an outline or a pose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..runtime.errors import UserError
from .diagram import Box
from .files import find_files
from .text import read_text

MAX_TEXT_BYTES = 1_000_000
_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_PAGE = Box(0, 0, 1, 1).grown(0.02)


@dataclass(frozen=True)
class YoloSettings:
    names: dict[int, str] = field(default_factory=dict)
    task: str = ""
    keypoint_numbers: int = 0
    """How many numbers follow the box in a row of a pose."""


@dataclass(frozen=True)
class YoloRow:
    place: str
    class_id: int
    values: tuple[float, ...]

    def name(self, settings: YoloSettings) -> str:
        if self.class_id < 0:
            raise UserError(f"{self.place}: expected a class of 0 or more, not {self.class_id}")
        if settings.names and self.class_id not in settings.names:
            raise UserError(
                f"{self.place}: class {self.class_id} is not among the {len(settings.names)} named"
            )
        return settings.names.get(self.class_id, "")

    def box(self, settings: YoloSettings) -> Box:
        """The enclosing box, from 0 to 1. One number left over at the end is a confidence."""
        count = len(self.values)
        if settings.keypoint_numbers:
            if count != 4 and count - 4 - settings.keypoint_numbers not in (0, 1):
                raise UserError(
                    f"{self.place}: {count} numbers are not a box and the keypoints of `kpt_shape`"
                )
            shares = self.values[:4]
        elif (settings.task == "obb" and count not in (8, 9)) or (settings.task == "detect" and count > 5):
            raise UserError(f"{self.place}: {count} numbers are not a row of the task {settings.task!r}")
        else:
            shares = self.values
        if not all(_PAGE.x1 <= share <= _PAGE.x2 for share in shares):
            raise UserError(
                f"{self.place}: expected a class, then x, y, width and height, or corners, from 0 to 1 "
                "(for keypoints, give `kpt_shape` in data.yaml)"
            )
        return self._plain_box if len(shares) <= 5 else Box.bounding(self._corners.tolist())

    @property
    def _plain_box(self) -> Box:
        x, y, width, height = self.values[:4]
        return Box.around((x, y), width, height)

    @property
    def _corners(self) -> np.ndarray:
        return np.reshape(self.values[: len(self.values) // 2 * 2], (-1, 2))

    @property
    def may_be_box_and_more(self) -> bool:
        """Whether what would be an outline also reads as a box with keypoints, or with a track's number."""
        if len(self.values) <= 5 or not _holds(_PAGE, np.reshape(self._plain_box, (2, 2))):
            return False
        more = self.values[4:]
        is_tracked = len(more) == 2 and more[1] == 1
        return is_tracked or (
            not self._is_plainly_an_outline and any(map(self._are_keypoints, (more, more[:-1])))
        )

    def _are_keypoints(self, numbers: Sequence[float]) -> bool:
        if len(numbers) % 3 == 0 and set(numbers[2::3]) <= {0, 1, 2}:  # x, y and visibility
            return True
        near = self._plain_box.grown(0.1 * max(self.values[2:4]))
        layouts = [np.reshape(numbers, (-1, size))[:, :2] for size in (2, 3) if len(numbers) % size == 0]
        # A keypoint at 0, 0 is hidden.
        return any(_holds(near, points[points.any(axis=1)]) for points in layouts)

    @property
    def _is_plainly_an_outline(self) -> bool:
        """A turned rectangle, or a convex polygon of five corners or more, is not a pose by chance."""
        corners = self._corners
        if len(corners) == 4:
            return bool(np.allclose(corners[0] + corners[2], corners[1] + corners[3], atol=0.002))
        sides = (np.roll(corners, -1, axis=0) - corners) @ (1, 1j)
        turns = np.angle(np.roll(sides, -1) * sides.conj())
        return len(corners) > 4 and bool(np.abs(turns).sum() < 2 * np.pi + 0.1)


def _holds(box: Box, points: np.ndarray) -> bool:
    return bool(((points >= box[:2]) & (points <= box[2:])).all())


def read_rows(path: Path) -> list[YoloRow]:
    rows = []
    for number, line in enumerate(read_text(path, MAX_TEXT_BYTES).splitlines(), 1):
        if not line.strip():
            continue
        try:
            numbers = tuple(map(float, line.split()))
        except ValueError:
            numbers = ()
        if len(numbers) < 5 or not numbers[0].is_integer():
            raise UserError(
                f"{path}: line {number}: expected a class's number, then at least four numbers; "
                f"found {line!r:.60}"
            )
        rows.append(YoloRow(f"line {number}", int(numbers[0]), numbers[1:]))
    return rows


def refuse_ambiguous(files: dict[Path, list[YoloRow]], settings: YoloSettings) -> None:
    """All the poses of a data set have one length, so a single row that is none shows what the others are."""
    rows = [(path, row) for path, rows in files.items() for row in rows]
    if settings.task in ("segment", "obb") or settings.keypoint_numbers or not rows:
        return
    is_uniform = len({len(row.values) for _, row in rows}) == 1
    alike = sum(row.may_be_box_and_more for _, row in rows) if is_uniform else 0
    # A few keypoints stray from their box, so not every row of a set of poses need look like one.
    if settings.task == "pose" or alike > 0.8 * len(rows):
        path, row = rows[0]
        raise UserError(
            f"{path}: {row.place}: this may be a polygon, or a box followed by keypoints or a track; "
            "in data.yaml, write `task: segment` or give `kpt_shape`"
        )


def read_settings(folders: Iterable[Path]) -> YoloSettings:
    """From the nearest list of classes, and the nearest YAML file that describes a data set."""
    found: dict[str, Any] = {}
    for folder in filter(Path.is_dir, folders):
        for path in find_files(folder, {".txt", ".names", ".labels", ".yaml", ".yml"}):
            if path.name.lower() in _NAME_FILES:
                lines = read_text(path, MAX_TEXT_BYTES).strip().splitlines()
                found.setdefault("names", {number: name for number, name in enumerate(lines) if name.strip()})
            elif path.suffix.lower() in (".yaml", ".yml"):
                found = _described(path) | found
    return YoloSettings(**found)


def _described(path: Path) -> dict[str, Any]:
    is_usual_name = path.stem.lower() in ("data", "dataset")
    try:
        # This loader leaves every value a text, so that a class called `no` or `007` keeps its name.
        content = yaml.load(read_text(path, MAX_TEXT_BYTES), yaml.BaseLoader) or {}
        if not is_usual_name and "names" not in content:
            return {}
        found: dict[str, Any] = {}
        if "names" in content:
            names = content["names"]
            if isinstance(names, str):
                raise TypeError("`names` is not a list")
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            found["names"] = {int(key): name.strip() for key, name in pairs}
        if "task" in content:
            found["task"] = content["task"].lower()
        if "kpt_shape" in content:
            keypoints, numbers_each = map(int, content["kpt_shape"])
            found["keypoint_numbers"] = keypoints * numbers_each
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
        if is_usual_name:
            raise UserError(f"{path}: cannot read `names`, `task` and `kpt_shape`: {error}") from error
        return {}
    return found
