"""Settings of the `detector` stage."""

from dataclasses import dataclass


@dataclass
class DetectorConfig:
    weights: str = "scratch"
    """Where training starts: `scratch`, `shipped`, or a checkpoint file such as `yolo11n.pt`."""
    image_size: int = 512
    epochs: int = 40
    batch_size: int = 8
    learning_rate: float = 2e-3
    warmup_epochs: float = 1.0
    plain_epochs: int = 2
    """The last epochs, which see whole diagrams instead of mosaics of four."""
    seed: int = 0
