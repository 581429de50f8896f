"""Settings of the `tracer` stage."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from ..conf.settings import settings


@settings
class TracerConfig:
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 6
    learning_rate: PositiveFloat = 2e-3
    width: PositiveInt = 96
    workers: NonNegativeInt = 0
    """Processes that prepare diagrams beside the one that trains."""
    seed: NonNegativeInt = 0
