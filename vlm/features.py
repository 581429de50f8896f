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
from .encoding import Root

_CAPACITY = 4 * 2**30


class FrozenTower:
    """The vision side of a backbone, whose weights must not change while this is in use."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone

    def with_features(self, root: Root) -> Root:
        """Stored features are found by the weights and the pixels, so any model with this tower hits."""
        if not (self.backbone.store_features and self.backbone.family and root.pixels):
            return self.backbone.with_features(root)
        folder = cache_folder("features")
        path = folder / f"{self._weights_digest}-{_digest(root.pixels.values())}.safetensors"
        with suppress(OSError, SafetensorError):
            return root.seen_as(load(path.read_bytes())["features"])
        root = self.backbone.with_features(root)
        assert root.features is not None
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Diagrams are often private.
            write_bytes(path, save({"features": root.features.contiguous()}))
        return root

    @cached_property
    def _weights_digest(self) -> str:
        # As they are computed with: training holds in fp32 what inference loads in bf16.
        return _digest(weights.to(self.backbone.dtype) for weights in self.backbone.vision_parameters())


class FeatureCache:
    """For one frozen tower. It fills and then stays put: evicting would miss on every picture of an epoch."""

    def __init__(self, capacity: int = _CAPACITY) -> None:
        self._room = capacity
        self._roots: dict[Picture, Root] = {}

    def root(self, tower: FrozenTower, picture: Picture) -> Root:
        if picture in self._roots:
            return self._roots[picture]
        root = tower.with_features(tower.backbone.encoder.root(picture.load()))
        if root.features is not None and root.features.nbytes <= self._room:
            self._room -= root.features.nbytes
            self._roots[picture] = root
        return root


def _digest(tensors: Iterable[torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()[:32]
