"""What lies at or near a place in a drawing."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...data.diagram import Box, Point
from ...data.geometry import areas, shared_areas
from .drawing import Connector, Shape


class ShapeIndex:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        """The smallest come first, so they win every tie."""
        self.shapes = sorted(shapes, key=lambda shape: shape.box.width * shape.box.height)
        self._corners = np.array([shape.box for shape in self.shapes], float).reshape(-1, 4)
        self._areas = areas(self._corners)

    def around(self, box: Box, share: float = 0.9) -> list[Shape]:
        """The larger shapes that cover at least `share` of the box, smallest first."""
        area = max(box.width * box.height, 1e-6)
        covers = shared_areas([box], self._corners)[0] >= share * area
        return [self.shapes[i] for i in np.flatnonzero(covers & (self._areas > 1.1 * area))]

    def nearest(self, box: Box, reach: float, outline: bool = False) -> Shape | None:
        """With `outline`, what lies deep inside a shape is far from it."""
        if not self.shapes:
            return None
        gaps = np.maximum(self._corners[:, :2] - box[2:], box[:2] - self._corners[:, 2:])  # [shapes, 2]
        distances = np.hypot(*gaps.clip(0).T)
        if outline:
            distances -= gaps.max(1).clip(max=0)
        best = int(distances.round().argmin())
        return self.shapes[best] if distances[best] <= reach else None


class WireIndex:
    def __init__(self, connectors: Sequence[Connector]) -> None:
        self._connectors = connectors
        pieces = [(i, piece) for i, wire in enumerate(connectors) for piece in pairwise(wire.route)]
        self._owners = np.array([owner for owner, _ in pieces], int)
        self._pieces = np.array([piece for _, piece in pieces], float).reshape(-1, 2, 2)

    def nearest(self, point: Point, reach: float, other_than: int = -1) -> Connector | None:
        """`other_than` is a connector's index."""
        if not len(self._pieces):
            return None
        along = self._pieces[:, 1] - self._pieces[:, 0]  # [pieces, 2]
        offsets = point - self._pieces[:, 0]
        shares = ((offsets * along).sum(1) / (along**2).sum(1).clip(1e-9)).clip(0, 1)
        distances = np.hypot(*(offsets - shares[:, None] * along).T)
        distances[self._owners == other_than] = np.inf
        best = int(distances.argmin())
        return self._connectors[self._owners[best]] if distances[best] <= reach else None
