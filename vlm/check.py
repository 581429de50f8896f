"""The start-up check that a tree gives the plain path's numbers, on this device and with these libraries."""

import logging
from dataclasses import replace
from typing import Any

import torch
from PIL import Image

from .backbone import Backbone
from .scoring import Branch, score

logger = logging.getLogger(__name__)

# Mean gap in nats. Rounding stays several times below these; a hidden image or a leak goes well above.
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.15}
_SAMPLES = {
    "Which way does the picture get darker?": "It is darkest at the top.",
    "Which shades does it hold?": "Black, grey and white.",
}


@torch.no_grad()
def tree_gap(backbone: Backbone, model: Any, sharded: bool = False) -> float:
    """The mean difference between the two paths' log-probabilities, for two samples about a test image."""
    root = backbone.encoder.root(Image.linear_gradient("L").convert("RGB").resize((168, 112)))
    if not sharded:
        root = backbone.with_features(root)
    prompts = backbone.encoder.prompts(root, list(_SAMPLES))
    branches = list(map(Branch, prompts, backbone.encoder.answers(list(_SAMPLES.values()))))
    tree, plain = (score(replace(backbone, shared_prefix=on), model, root, branches) for on in (True, False))
    return float((tree.log_probs - plain.log_probs).abs().sum() / tree.mask.sum())


def fall_back_if_wrong(backbone: Backbone, gap: float) -> None:
    if not gap <= _TOLERANCE[backbone.dtype]:
        logger.warning(
            "On this device a tree's log-probabilities differ from the plain path's by %.3g, "
            "so every sample takes the slower plain path.",
            gap,
        )
        backbone.shared_prefix = False
