"""Settings of the `detector` stage."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..conf.settings import settings


@settings
class DetectorConfig:
    weights: str = "scratch"
    """Where training starts: `scratch`, `shipped`, or a checkpoint file such as `yolo11n.pt`."""
    image_size: PositiveInt = 512
    epochs: PositiveInt = 40
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 2e-3
    warmup_epochs: NonNegativeFloat = 1.0
    plain_epochs: NonNegativeInt = 2
    """The last epochs, which see whole diagrams instead of mosaics of four."""
    seed: NonNegativeInt = 0
