"""The centre lines of a sheet's ink, outside the components, as chains of pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from .sheet import Sheet

# Ink is kept this far into a box, so that a wire's centre line reaches the box before it frays.
BOX_DEPTH = 7
STEPS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)]


@dataclass(frozen=True)
class Skeleton:
    """One row for each centre-line pixel. A pixel with an owner is where a stroke enters a box."""

    points: np.ndarray
    radius: np.ndarray
    owner: np.ndarray
    degree: np.ndarray
    chains: list[np.ndarray]
    """Runs of pixel indices between ends, forks and boxes."""

    @classmethod
    def of(cls, sheet: Sheet) -> "Skeleton":
        ink = sheet.ink & (sheet.owners(BOX_DEPTH) < 0)
        y, x = np.divmod(np.flatnonzero(skeletonize(ink)), ink.shape[1])
        owner = sheet.owners()[y, x].astype(int)
        neighbours = _neighbours(x, y, ink.shape)
        neighbours[(owner[:, None] >= 0) & (owner[neighbours] == owner[:, None])] = -1
        degree = (neighbours >= 0).sum(1)
        radius = cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, 3)[y, x].clip(max=30)
        chains = list(_chains(neighbours, stops=(degree != 2) | (owner >= 0)))
        return cls(np.column_stack([x, y]).astype(np.float32), radius, owner, degree, chains)


def _neighbours(x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    index = np.full((shape[0] + 2, shape[1] + 2), -1, np.int32)
    index[y + 1, x + 1] = np.arange(len(x))
    found = {(dx, dy): index[y + 1 + dy, x + 1 + dx] for dx, dy in STEPS}
    for dx, dy in STEPS[4:]:
        # A diagonal step that two straight ones can replace would make every corner a fork.
        found[dx, dy][(found[dx, 0] >= 0) | (found[0, dy] >= 0)] = -1
    return np.column_stack(list(found.values()))


def _chains(neighbours: np.ndarray, stops: np.ndarray) -> Iterator[np.ndarray]:
    # A pixel in mid-chain has two neighbours, so their sum less one of them is the other.
    neighbour_sum, is_stop = neighbours.clip(0).sum(1).tolist(), stops.tolist()
    walked = set()
    starts, directions = np.nonzero((neighbours >= 0) & stops[:, None])
    for start, second in zip(starts.tolist(), neighbours[starts, directions].tolist(), strict=True):
        if (start, second) in walked:
            continue
        chain = [start, second]
        while not is_stop[chain[-1]]:
            chain.append(neighbour_sum[chain[-1]] - chain[-2])
        walked.add((chain[-1], chain[-2]))
        yield np.array(chain)
