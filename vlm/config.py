"""Settings for loading a local model, and for building a small one."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from ..conf.settings import settings
from ..tasks.frame import BoxFormat


@settings
class ModelConfig:
    name: str
    """A model folder, such as a stage's output, or a hub id."""
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto is bfloat16 where the device computes it natively."""
    box_format: BoxFormat | None = None
    """None takes the checkpoint's, or else the family's."""
    max_pixels: PositiveInt | None = None
    """None takes the checkpoint's, or else the family's."""
    min_pixels: PositiveInt | None = None
    """Smaller pictures are enlarged to this. None takes the checkpoint's, or else leaves them."""
    shared_prefix: bool = True
    """Encode each image and shared prompt once. False runs every sample on its own."""
    token_budget: PositiveInt = 4096
    """The most tokens in one forward pass; a larger tree is split."""
    store_features: bool = False
    """Keep a frozen tower's features in the user's cache folder, for later stages and runs."""


@settings
class SmallModelConfig:
    """The size of a Qwen2.5-VL that is built offline, with random weights."""

    hidden_size: PositiveInt = 128
    layers: PositiveInt = 4
    heads: PositiveInt = 4
    vision_hidden_size: PositiveInt = 64
    vision_layers: PositiveInt = 2
    vocabulary: PositiveInt = 1024
    """At most this many tokens are learnt from the samples' text."""
    made_to_see: bool = False
    """Start with larger weights, short rotary wavelengths and white as zero, without which it stays blind."""
    primer: NonNegativeInt = 0
    """Pre-train on this many `scattered` diagrams. On harder ones alone, it never finds the wires."""
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if self.hidden_size % (8 * self.heads) or self.vision_hidden_size % (4 * self.heads):
            raise ValueError(
                "hidden_size must be a multiple of 8 times heads, and vision_hidden_size of 4 times"
            )
