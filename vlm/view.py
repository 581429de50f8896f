"""How a model sees an image: its pixel budget, and the way boxes are written for it."""

import math
from dataclasses import dataclass

from ..tasks.frame import BoxFormat, BoxFrame


@dataclass(frozen=True, slots=True)
class View:
    box_format: BoxFormat = "normalized"
    max_pixels: int | None = None
    """None leaves the image at its own size."""
    multiple: int = 1
    """Both sides of the resized image are whole numbers of this: a merged patch, or a tile."""
    min_pixels: int | None = None
    """A smaller image is enlarged to this."""

    def resized(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height at which the model sees an image of this size."""
        step = self.multiple
        budget = self.max_pixels
        columns, rows = (max(1, round(side / step)) for side in size)
        if self.min_pixels and columns * rows * step**2 < self.min_pixels:
            growth = math.sqrt(self.min_pixels / (size[0] * size[1]))
            columns, rows = (math.ceil(side * growth / step) for side in size)
        if budget is not None and columns * rows * step**2 > budget:
            shrink = math.sqrt(size[0] * size[1] / budget)
            cells = max(1, budget // step**2)
            # A very thin image keeps one cell across, so its long side needs the cap.
            columns, rows = (min(cells, max(1, math.floor(side / shrink / step))) for side in size)
        return columns * step, rows * step

    def frame(self, size: tuple[int, int]) -> BoxFrame:
        return BoxFrame(size, self.box_format, self.resized(size))
