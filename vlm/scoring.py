"""Log-probabilities of given answers: one forward pass for a whole tree of samples."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence

from .backbone import Backbone
from .encoding import Prefix
from .tree import Tokens, Tree, split

logger = logging.getLogger(__name__)

# Mean gap in nats. Rounding stays several times below these; a hidden image or a leak goes well above.
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.15}
_SAMPLES = {
    "Which way does the picture get darker?": "It is darkest at the top.",
    "Which shades does it hold?": "Black, grey and white.",
}


class Branch(NamedTuple):
    prompt: Tokens
    answer: Tokens

    @property
    def inputs(self) -> Tokens:
        """Nothing is predicted from an answer's last token."""
        return self.prompt + self.answer[:-1]


@dataclass(frozen=True)
class BranchScores:
    """One row for each branch, padded with zeros."""

    log_probs: torch.Tensor
    mask: torch.Tensor
    entropy: torch.Tensor | None


def passes(backbone: Backbone, branches: Sequence[Branch]) -> list[list[int]]:
    """Which branches go through the model together."""
    return split([branch.inputs for branch in branches], backbone.token_budget, backbone.shared_prefix)


def score(
    backbone: Backbone,
    model: Any,
    prefix: Prefix,
    branches: Sequence[Branch],
    *,
    temperature: float = 1.0,
    entropy: bool = False,
    always_run_vision: bool = False,
) -> BranchScores:
    """Run `model`, which is the backbone's, a wrapper around it, or a reference copy.

    With `always_run_vision`, text-only branches get a blank image beside them, which none of them sees.
    Under ZeRO-3, a rank that skipped the tower would leave the others waiting for its weights.
    """
    blank = backbone.blank if always_run_vision and not prefix.has_image else None
    lay_out = _as_tree if backbone.shared_prefix else _as_rows
    inputs, places = lay_out(backbone, prefix, branches, blank)
    with backbone.autocast():
        logits = model(**inputs, use_cache=False).logits.flatten(0, 1)
    if temperature != 1:
        logits = logits.float() / temperature
    distributions = logits.log_softmax(-1, dtype=torch.float32)
    where = padded(places, backbone.device)
    mask = padded([[1] * len(branch.answer) for branch in branches], backbone.device)
    log_probs = distributions[where, padded([branch.answer for branch in branches], backbone.device)] * mask
    if not entropy:
        return BranchScores(log_probs, mask, None)
    # In slices, as a whole copy of the distributions can take gigabytes.
    entropies = torch.cat([-(rows.exp() * rows).sum(-1) for rows in distributions.detach().split(128)])
    return BranchScores(log_probs, mask, entropies[where] * mask)


def padded(rows: Sequence[Sequence[float]], device: torch.device) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)


def _as_tree(
    backbone: Backbone, prefix: Prefix, branches: Sequence[Branch], blank: Prefix | None
) -> tuple[dict[str, Any], list[list[int]]]:
    """The model's inputs, and for each answer token the row of the logits that predicts it."""
    tree = Tree.of([branch.inputs for branch in branches] + ([blank.ids] if blank else []))
    nodes = [path[len(branch.prompt) - 1 :] for branch, path in zip(branches, tree.paths, strict=False)]
    rows = {node: row for row, node in enumerate(sorted(set().union(*nodes)))}
    inputs = {
        **backbone.tree_inputs(prefix, tree.tokens, tree.depths, tree.visible(backbone.device)),
        **(blank or prefix).image_inputs(backbone.device),
        "logits_to_keep": torch.tensor(list(rows), device=backbone.device),
    }
    return inputs, [[rows[node] for node in path] for path in nodes]


def _as_rows(
    backbone: Backbone, prefix: Prefix, branches: Sequence[Branch], blank: Prefix | None
) -> tuple[dict[str, Any], list[list[int]]]:
    rows = [(prefix, branch.inputs) for branch in branches] + ([(blank, blank.ids)] if blank else [])
    first = min(len(branch.prompt) for branch in branches) - 1
    kept = max(len(tokens) for _, tokens in rows) - first
    inputs = {
        **backbone.row_inputs(rows, pad_left=False),
        **(blank.image_inputs(backbone.device) if blank else prefix.image_inputs(backbone.device, len(rows))),
        "logits_to_keep": kept,
    }
    starts = (row * kept + len(branch.prompt) - 1 - first for row, branch in enumerate(branches))
    return inputs, [list(range(at, at + len(b.answer))) for at, b in zip(starts, branches, strict=True)]


@torch.no_grad()
def tree_gap(backbone: Backbone, model: Any, sharded: bool = False) -> float:
    """The mean difference between the two paths' log-probabilities, for two samples about a test image."""
    prefix = backbone.encoder.prefix(Image.linear_gradient("L").convert("RGB").resize((168, 112)))
    if not sharded:
        prefix = backbone.with_features(prefix)
    prompts = backbone.encoder.prompts(prefix, list(_SAMPLES))
    branches = list(map(Branch, prompts, backbone.encoder.answers(list(_SAMPLES.values()))))
    tree, plain = (
        score(replace(backbone, shared_prefix=on), model, prefix, branches) for on in (True, False)
    )
    return float((tree.log_probs - plain.log_probs).abs().sum() / tree.mask.sum())


def fall_back_if_wrong(backbone: Backbone, gap: float) -> None:
    if not gap <= _TOLERANCE[backbone.dtype]:
        logger.warning(
            "On this device a tree's log-probabilities differ from the plain path's by %.3g, "
            "so every sample takes the slower plain path.",
            gap,
        )
        backbone.shared_prefix = False
