"""Settings for loading a local model, and for building a small one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    name: str
    """A model folder, such as a stage's output, or a hub id."""
    dtype: str = "auto"
    """float32, bfloat16, or auto: bfloat16 where the device computes it natively."""
    box_format: str | None = None
    """pixels or normalized. None takes the checkpoint's, or else the family's."""
    max_pixels: int | None = None
    """None takes the checkpoint's, or else the family's."""
    shared_prefix: bool = True
    """Encode each image and shared prompt once. False runs every sample on its own."""
    token_budget: int = 4096
    """The most tokens in one forward pass; a larger tree is split."""
    store_features: bool = False
    """Keep a frozen tower's features in the user's cache folder, for later stages and runs."""


@dataclass(frozen=True)
class SmallModelConfig:
    """The size of a Qwen2.5-VL that is built offline, with random weights."""

    hidden_size: int = 128
    layers: int = 4
    heads: int = 4
    vision_hidden_size: int = 64
    vision_layers: int = 2
    vocabulary: int = 1024
    """At most this many tokens are learnt from the samples' text."""
    seed: int = 0
