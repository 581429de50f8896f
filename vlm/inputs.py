"""Trees as the tensors that a transformers model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..runtime.errors import UserError
from .backbone import Backbone
from .encoding import NOWHERE, Branch, Prefix
from .tree import Tree


@dataclass(frozen=True)
class NodeRow:
    """The nodes of one tree that a forward pass is given."""

    prefix: Prefix
    tokens: np.ndarray  # [nodes]
    depths: np.ndarray  # [nodes]
    places: np.ndarray  # [nodes, 2]


@dataclass(frozen=True)
class TreeInputs:
    tensors: dict[str, Any]
    visible: torch.Tensor  # [trees, nodes, nodes]
    logit_rows: list[list[int]]
    """For each branch in turn, the rows of `logits.flatten(0, 1)` that predict its answer."""


def tree_inputs(backbone: Backbone, trees: Sequence[Tree]) -> TreeInputs:
    """One tree in each row. The mask allows any order, so the nodes whose logits are needed stand last."""
    predictors = [tree.predictors() for tree in trees]
    needed = [sorted(set().union(*own)) for own in predictors]
    kept = max(map(len, needed))
    width = max(len(tree.trie.tokens) for tree in trees)
    # Padding is numbered past the nodes, and has no descendants.
    numbers = np.tile(np.arange(width, 2 * width), (len(trees), 1))
    ends = numbers + 1
    rows = []
    logit_rows = []
    for row, (tree, last) in enumerate(zip(trees, needed, strict=True)):
        trie = tree.trie
        order = np.concatenate([np.delete(np.arange(len(trie.tokens)), last), last]).astype(int)
        numbers[row, -len(order) :] = order
        ends[row, -len(order) :] = trie.ends[order]
        rows.append(NodeRow(tree.prefix, trie.tokens[order], trie.depths[order], trie.places[order]))
        logit_row = {node: (row + 1) * kept - len(last) + i for i, node in enumerate(last)}
        logit_rows += [[logit_row[node] for node in nodes] for nodes in predictors[row]]
    node, end = torch.tensor(np.stack([numbers, ends]), dtype=torch.int32, device=backbone.device)
    # A node sees only itself and its ancestors.
    visible = (node[:, None] <= node[:, :, None]) & (node[:, :, None] < end[:, None])
    tensors = row_inputs(backbone, rows, visible) | image_inputs(backbone, [tree.prefix for tree in trees])
    return TreeInputs(tensors | {"logits_to_keep": kept}, visible, logit_rows)


def row_inputs(backbone: Backbone, rows: Sequence[NodeRow], visible: torch.Tensor) -> dict[str, Any]:
    """Padded on the left. Positions are explicit, so that no stale offset in the model can reach them."""
    family = backbone.family
    assert family is not None
    if not family.takes_pointers and any((row.places != NOWHERE).any() for row in rows):
        raise UserError(f"prompts.pointers needs a Qwen model's rotary positions, and this is {family.name}.")
    width = visible.shape[1]
    tokens = _left_padded([row.tokens for row in rows], width, backbone.encoder.end)
    positions = _left_padded([family.positions(row.prefix, row.depths, row.places) for row in rows], width, 0)
    return {
        "input_ids": tokens.to(backbone.device),  # [rows, width]
        "position_ids": positions.to(backbone.device),  # [rows, width], or [3, rows, width]
        "attention_mask": attention_mask(visible, backbone.dtype),  # [rows, 1, width, all nodes]
    }


def attention_mask(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Additive and in the attention's own type, or every layer would keep a converted copy."""
    mask = torch.full(visible.shape, -torch.inf, dtype=dtype, device=visible.device)
    return mask.masked_fill_(visible, 0)[:, None]


def plain_inputs(backbone: Backbone, rows: Sequence[tuple[Prefix, Branch]], pad_left: bool) -> dict[str, Any]:
    """One branch in each row, which leaves masks and positions to the model: the plain path."""
    if any(branch.places for _, branch in rows):
        raise UserError("prompts.pointers needs a Qwen model, and model.shared_prefix=true.")
    width = max(len(branch.inputs) for _, branch in rows)
    names = {"attention_mask", *(name for prefix, _ in rows for name in prefix.token_types)}
    inputs = {name: torch.zeros(len(rows), width, dtype=torch.long) for name in names}
    inputs["input_ids"] = torch.full((len(rows), width), backbone.encoder.end)
    for row, (prefix, branch) in enumerate(rows):
        tokens = branch.inputs
        start = width - len(tokens) if pad_left else 0
        inputs["input_ids"][row, start : start + len(tokens)] = torch.tensor(tokens)
        inputs["attention_mask"][row, start : start + len(tokens)] = 1
        for name, types in prefix.token_types.items():
            inputs[name][row, start : start + len(prefix.ids)] = types[0]
    on_device = {name: value.to(backbone.device) for name, value in inputs.items()}
    return on_device | image_inputs(backbone, [prefix for prefix, _ in rows])


def image_inputs(backbone: Backbone, prefixes: Sequence[Prefix]) -> dict[str, Any]:
    """The rows' pixels, or their features. One pass takes one kind."""
    family = backbone.family
    shown = [prefix for prefix in prefixes if prefix.has_image]
    axis = family.pixel_axis if family and backbone.shared_prefix else 0
    inputs: dict[str, Any] = {
        name: torch.cat([prefix.pixels[name] for prefix in shown], axis).to(backbone.device)
        for name in (shown[0].pixels if shown else ())
    }
    features = [prefix.features.to(backbone.device) for prefix in shown if prefix.features is not None]
    if family and features:
        inputs["mm_encoder_outputs"] = {"image": family.tower_output(features)}
    return inputs


def _left_padded(rows: Sequence[np.ndarray], width: int, fill: int) -> torch.Tensor:
    """From arrays of [..., nodes] to [..., rows, width]."""
    padded = np.full((*rows[0].shape[:-1], len(rows), width), fill, np.result_type(*rows))
    for index, row in enumerate(rows):
        padded[..., index, width - row.shape[-1] :] = row
    return torch.from_numpy(padded)
