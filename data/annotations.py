"""The JSON records of labelme and COCO, and the box that each of their shapes stands for."""

import base64
import math
from typing import Any

from pydantic import AliasChoices, Field

from ..runtime.errors import UserError
from .diagram import Box
from .images import image_size
from .schema import MAX_COMPONENTS, Coordinate, Record, naming_file

_OUTLINES = ("rectangle", "polygon", "mask", "rotation", "oriented_rectangle", "quadrilateral")
_MARKS = ("line", "linestrip", "point", "points")


class _Turnable(Record):
    """Tools differ on an angle's name, unit and pivot."""

    angle: float = Field(0, validation_alias=AliasChoices("angle", "rotation", "direction", "theta"))


class _Shape(_Turnable):
    label: str
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)
    shape_type: str = "polygon"

    def box(self, field: str) -> Box | None:
        """The box around a shape. Lines and points mark something other than a component."""
        kind = self.shape_type.strip().lower()
        count = len(self.points)
        if kind in _MARKS:
            return None
        if kind == "circle" and count == 2:
            diameter = 2 * math.dist(*self.points)
            return Box.around(self.points[0], diameter, diameter)
        # Two corners do not say where the others of a turned rectangle are.
        is_turned = bool(self.angle) or kind in ("rotation", "oriented_rectangle")
        if kind not in _OUTLINES or (is_turned and count < 4):
            raise UserError(
                f"{field}: cannot tell the box of a {'turned ' * is_turned}{kind!r} of {count} points"
            )
        return Box.bounding(self.points)


class LabelmeFile(Record):
    shapes: list[_Shape] = Field(max_length=MAX_COMPONENTS)
    image_path: str = Field("", alias="imagePath")
    image_data: str = Field("", alias="imageData")
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")

    def picture(self) -> bytes:
        try:
            return base64.b64decode(self.image_data.rpartition("base64,")[2])
        except ValueError as error:
            raise UserError(f"imageData: not valid base64: {error}") from error

    def picture_size(self) -> tuple[int, int]:
        picture = self.picture()
        with naming_file("imageData"):
            return image_size(picture)


class _CocoImage(Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _CocoCategory(Record):
    id: str
    name: str


class _CocoAttributes(Record):
    rotation: float = 0
    """CVAT's: degrees about the centre of `bbox`."""
    angle: float = 0


class _CocoAnnotation(_Turnable):
    image_id: str
    category_id: str
    bbox: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    bbox_mode: str = "1"
    """Detectron's number for x, y, width and height."""
    attributes: _CocoAttributes | list[Any] = _CocoAttributes()
    segmentation: Any = None
    iscrowd: bool = False

    def box(self, field: str) -> Box:
        x, y, width, height = self.bbox
        box = Box(x, y, x + width, y + height)
        attributes = self.attributes if isinstance(self.attributes, _CocoAttributes) else _CocoAttributes()
        is_normalized = max(self.bbox) <= 1 and min(width, height) < 1
        if self.bbox_mode not in ("1", "XYWH_ABS") or is_normalized:
            raise UserError(f"{field}.bbox: expected x, y, width and height in pixels")
        # Beside an outline, `bbox` may enclose the turned shape already.
        if self.angle or attributes.angle or (attributes.rotation and self.segmentation):
            raise UserError(
                f"{field}: cannot tell how its angle applies to `bbox`; export upright boxes or polygons"
            )
        if not attributes.rotation:
            return box
        sine = abs(math.sin(math.radians(attributes.rotation)))
        cosine = abs(math.cos(math.radians(attributes.rotation)))
        return Box.around(box.center, width * cosine + height * sine, width * sine + height * cosine)


class CocoFile(Record):
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory]
