"""How far a score would move on another sample of diagrams."""

from collections.abc import Callable, Mapping

import numpy as np

RESAMPLES = 2_000


def bootstrap(
    rows: np.ndarray, statistics: Callable[[np.ndarray], Mapping[str, float | None]]
) -> dict[str, tuple[float, float]]:
    """Seeded 95% percentile intervals of the `statistics` of the column sums, resampling `rows`."""
    count = len(rows)
    if count < 2:
        return {}
    random = np.random.default_rng(0)
    draws: dict[str, list[float]] = {}
    for _ in range(RESAMPLES):
        times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
        for name, value in statistics(times_drawn @ rows).items():
            if value is not None:
                draws.setdefault(name, []).append(value)
    return {name: tuple(np.percentile(values, [2.5, 97.5]).tolist()) for name, values in draws.items()}
