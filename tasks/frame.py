"""Boxes as a model reads and writes them. Everywhere else they are pixels of the upright original."""

from dataclasses import dataclass
from typing import Literal

from ..data.diagram import Box

BoxFormat = Literal["pixels", "normalized", "thousandths"]
"""x1, y1, x2, y2 in pixels of the resized image (Qwen2.5-VL), the paper's x, y, w, h in thousandths, or
x1, y1, x2, y2 in thousandths (Qwen3-VL)."""

_LEGENDS = {
    "pixels": "x1,y1,x2,y2",
    "normalized": "x,y,w,h in 0-1000",
    "thousandths": "x1,y1,x2,y2 in 0-1000",
}
_THOUSANDTHS = (1000, 1000)


@dataclass(frozen=True, slots=True)
class BoxFrame:
    size: tuple[int, int]
    """Width and height of the original."""
    format: BoxFormat = "normalized"
    resized: tuple[int, int] | None = None
    """Width and height that the model sees, if they differ. Only `pixels` depends on them."""

    @property
    def legend(self) -> str:
        return _LEGENDS[self.format]

    def write(self, box: Box) -> str:
        x1, y1, x2, y2 = (round(value) for value in box.scaled(*self._factors))
        # Rounding must not flatten a thin box, or its own label would be unparsable.
        width, height = max(x2 - x1, 1), max(y2 - y1, 1)
        last = (width, height) if self.format == "normalized" else (x1 + width, y1 + height)
        return f"[{x1},{y1},{last[0]},{last[1]}]"

    def to_original(self, written: Box) -> Box:
        """The inverse of `write`, for the corners that `answers.parse_box` returns."""
        x_factor, y_factor = self._factors
        return written.scaled(1 / x_factor, 1 / y_factor)

    @property
    def _factors(self) -> tuple[float, float]:
        width, height = (self.resized or self.size) if self.format == "pixels" else _THOUSANDTHS
        return width / self.size[0], height / self.size[1]
