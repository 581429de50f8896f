"""Each picture's root, with its vision features kept while the tower is frozen."""

from ..data.samples import Picture
from .backbone import Backbone
from .encoding import Root

_CAPACITY = 4 * 2**30


class FeatureCache:
    """For one frozen tower. It fills and then stays put: evicting would miss on every picture of an epoch."""

    def __init__(self, capacity: int = _CAPACITY) -> None:
        self._room = capacity
        self._roots: dict[Picture, Root] = {}

    def root(self, backbone: Backbone, picture: Picture) -> Root:
        if picture in self._roots:
            return self._roots[picture]
        root = backbone.with_features(backbone.encoder.root(picture.load()))
        if root.features is not None and root.features.nbytes <= self._room:
            self._room -= root.features.nbytes
            self._roots[picture] = root
        return root
