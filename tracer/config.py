"""Settings of the `tracer` stage."""

from dataclasses import dataclass


@dataclass
class TracerConfig:
    epochs: int = 12
    batch_size: int = 6
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    width: int = 96
    workers: int = 0
    """Processes that prepare diagrams beside the one that trains."""
    seed: int = 0
