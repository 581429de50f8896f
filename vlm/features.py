"""A frozen tower's features, kept in memory for a stage and on disk for later ones."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from ..runtime.atomic import write_bytes
from ..runtime.machine import cache_folder
from ..tasks.samples import Picture
from .backbone import Backbone
from .encoding import Prefix

_CAPACITY = 4 * 2**30


class FrozenTower:
    """The vision side of a backbone, whose weights must not change while this is in use."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone

    def with_features(self, prefix: Prefix) -> Prefix:
        """Stored features are found by the weights and the pixels, so any model with this tower hits."""
        if not (self.backbone.store_features and self.backbone.family and prefix.pixels):
            return self.backbone.with_features(prefix)
        folder = cache_folder("features")
        path = folder / f"{self._weights_digest}-{_digest(prefix.pixels.values())}.safetensors"
        with suppress(OSError, SafetensorError):
            return prefix.seen_as(load(path.read_bytes())["features"])
        prefix = self.backbone.with_features(prefix)
        assert prefix.features is not None
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Diagrams are often private.
            write_bytes(path, save({"features": prefix.features.contiguous()}))
        return prefix

    @cached_property
    def _weights_digest(self) -> str:
        # As they are computed with: training holds in fp32 what inference loads in bf16.
        return _digest(weights.to(self.backbone.dtype) for weights in self.backbone.vision_parameters())


class FeatureCache:
    """For one frozen tower. It fills and then stays put: evicting would miss on every picture of an epoch."""

    def __init__(self, capacity: int = _CAPACITY) -> None:
        self._room = capacity
        self._prefixes: dict[Picture, Prefix] = {}

    def prefix(self, tower: FrozenTower, picture: Picture) -> Prefix:
        if picture in self._prefixes:
            return self._prefixes[picture]
        prefix = tower.with_features(tower.backbone.encoder.prefix(picture.load()))
        if prefix.features is not None and prefix.features.nbytes <= self._room:
            self._room -= prefix.features.nbytes
            self._prefixes[picture] = prefix
        return prefix


def _digest(tensors: Iterable[torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()[:32]
