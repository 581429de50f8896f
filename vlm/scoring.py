"""Log-probabilities of given answers, in one forward pass for whole trees of samples."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from PIL import Image

from ..tasks.prompts import Prompt
from .backbone import Backbone
from .encoding import Branch
from .inputs import plain_inputs, tree_inputs
from .tree import Tree

logger = logging.getLogger(__name__)

# Mean gap in nats. Rounding stays several times below these; a hidden image or a leak goes well above.
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.15}
_SAMPLES = {
    "Which way does the picture get darker?": "It is darkest at the top.",
    "Which shades does it hold?": "Black, grey and white.",
}


@dataclass(frozen=True)
class BranchScores:
    """Each is [branches, longest answer], padded with zeros."""

    log_probs: torch.Tensor
    mask: torch.Tensor
    entropy: torch.Tensor | None


def score(
    backbone: Backbone,
    model: Any,
    trees: Sequence[Tree],
    *,
    temperature: float = 1.0,
    entropy: bool = False,
    always_run_vision: bool = False,
) -> BranchScores:
    """Run `model`, which is the backbone's, a wrapper around it, or a reference copy.

    With `always_run_vision`, text-only trees get a blank image beside them, which none of them sees.
    Under ZeRO-3, a rank that skipped the tower would leave the others waiting for its weights.
    """
    answers = [branch.answer for tree in trees for branch in tree.branches]
    if always_run_vision and not any(tree.prefix.has_image for tree in trees):
        blank = backbone.blank
        trees = [*trees, Tree(blank, [Branch([*blank.ids, backbone.encoder.end], [])])]
    inputs, logit_rows = (_as_trees if backbone.shared_prefix else _as_rows)(backbone, trees)
    with backbone.autocast():
        logits = model(**inputs, use_cache=False).logits.flatten(0, 1)  # [kept nodes, vocabulary]
    if temperature != 1:
        logits = logits.float() / temperature
    distributions = logits.log_softmax(-1, dtype=torch.float32)
    where = padded(logit_rows[: len(answers)], backbone.device)  # [branches, longest answer]
    mask = padded([[1] * len(answer) for answer in answers], backbone.device)
    log_probs = distributions[where, padded(answers, backbone.device)] * mask
    if not entropy:
        return BranchScores(log_probs, mask, None)
    # In slices, as a whole copy of the distributions can take gigabytes.
    entropies = torch.cat([-(rows.exp() * rows).sum(-1) for rows in distributions.detach().split(128)])
    return BranchScores(log_probs, mask, entropies[where] * mask)


def padded(rows: Sequence[Sequence[float]], device: torch.device) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[0] * (width - len(row))] for row in rows], device=device)


def _as_trees(backbone: Backbone, trees: Sequence[Tree]) -> tuple[dict[str, Any], list[list[int]]]:
    """The model's inputs, and for each answer token the row of the logits that predicts it."""
    inputs = tree_inputs(backbone, trees)
    return inputs.tensors, inputs.logit_rows


def _as_rows(backbone: Backbone, trees: Sequence[Tree]) -> tuple[dict[str, Any], list[list[int]]]:
    rows = [(tree.prefix, branch) for tree in trees for branch in tree.branches]
    first = min(len(branch.prompt) for _, branch in rows) - 1
    kept = max(len(branch.inputs) for _, branch in rows) - first
    logit_rows = []
    for row, (_, branch) in enumerate(rows):
        start = row * kept + len(branch.prompt) - 1 - first
        logit_rows.append(list(range(start, start + len(branch.answer))))
    return plain_inputs(backbone, rows, pad_left=False) | {"logits_to_keep": kept}, logit_rows


@torch.no_grad()
def tree_gap(backbone: Backbone, model: Any, sharded: bool = False) -> float:
    """The start-up check: how far a tree's log-probabilities lie from the plain path's, on this device."""
    encoder = backbone.encoder
    prefix = encoder.prefix(Image.linear_gradient("L").convert("RGB").resize((168, 112)))
    if not sharded:
        prefix = backbone.with_features(prefix)
    branches = [encoder.branch(prefix, Prompt("qa", "", text), answer) for text, answer in _SAMPLES.items()]
    shared = score(replace(backbone, shared_prefix=True), model, [Tree(prefix, branches)])
    plain = score(replace(backbone, shared_prefix=False), model, [Tree(prefix, branches)])
    return float((shared.log_probs - plain.log_probs).abs().sum() / shared.mask.sum())


def fall_back_if_wrong(backbone: Backbone, gap: float) -> None:
    if not gap <= _TOLERANCE[backbone.dtype]:
        logger.warning(
            "On this device a tree's log-probabilities differ from the plain path's by %.3g, "
            "so every sample takes the slower plain path.",
            gap,
        )
        backbone.shared_prefix = False
