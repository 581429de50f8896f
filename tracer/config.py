"""Settings of the `tracer` stage."""

from dataclasses import dataclass


@dataclass
class TracerConfig:
    epochs: int = 12
    views: int = 3
    """How many versions of each diagram are traced: the original, then rescaled and degraded copies."""
    batch_size: int = 4
    learning_rate: float = 2e-3
    width: int = 96
    seed: int = 0
