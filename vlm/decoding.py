"""Answers to many prompts about several images: one prefill, then each answer grows as a branch."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from .backbone import Backbone
from .choosing import Chooser, Draft, Request
from .encoding import NOWHERE, Prefix, Tokens
from .inputs import NodeRow, plain_inputs, row_inputs, tree_inputs
from .interface import Sampling
from .tree import Tree, pack

# The cache is compacted once no tree still needs more than this share of it.
_WORTH_COMPACTING = 0.75


@dataclass(frozen=True)
class Inquiry:
    """All that is asked about one image."""

    prefix: Prefix
    requests: Sequence[Request]
    seed: int = 0


@torch.no_grad()
def decode(backbone: Backbone, inquiries: Sequence[Inquiry], sampling: Sampling) -> list[list[list[Tokens]]]:
    """For each request of each inquiry, `sampling.count` answers, with their end token if they had room."""
    drafts = [
        [
            [Draft(request, random.Random(f"{inquiry.seed}/{i}/{k}")) for k in range(sampling.count)]
            for i, request in enumerate(inquiry.requests)
        ]
        for inquiry in inquiries
    ]
    chooser = Chooser(backbone, sampling)
    shared = backbone.shared_prefix
    # The plain path has a row for each answer, and a tree has one branch for all answers to a prompt.
    groups = [own if shared else [[draft] for group in own for draft in group] for own in drafts]
    # One block for all steps, because autocast keeps its copies of the weights only that long.
    with backbone.autocast():
        prefixes = [backbone.with_features(one.prefix) if shared else one.prefix for one in inquiries]
        branches = [[group[0].request.branch for group in own] for own in groups]
        for batch in pack(list(map(Tree, prefixes, branches)), backbone.token_budget, shared):
            write = _grow_trees if shared else _generate_rows
            write(backbone, batch.trees, [groups[tree][index] for tree, index in batch.sources], chooser)
    return [[[draft.tokens for draft in group] for group in own] for own in drafts]


@dataclass
class _Tip:
    """The last node of the answers that are equal so far."""

    row: int
    """Of the batch: which tree it belongs to."""
    logit_row: int
    drafts: list[Draft]


def _grow_trees(backbone: Backbone, trees: list[Tree], groups: list[list[Draft]], chooser: Chooser) -> None:
    """A tree's branches share one row of the key-value cache. `visible` says which entries a tip sees."""
    cache = DynamicCache()
    inputs = tree_inputs(backbone, trees)
    logits = backbone.model(**inputs.tensors, cache=cache, use_cache=True).logits  # [trees, tips, vocabulary]
    visible = inputs.visible[:, -logits.shape[1] :]  # [trees, tips, cached nodes]
    prefixes = [tree.prefix for tree in trees]
    rows = [row for row, tree in enumerate(trees) for _ in tree.branches]
    tips = [_Tip(row, at, group) for row, [at], group in zip(rows, inputs.logit_rows, groups, strict=True)]
    while True:
        logit_rows = [tip.logit_row for tip in tips for _ in tip.drafts]
        chooser.extend([draft for tip in tips for draft in tip.drafts], logits.flatten(0, 1)[logit_rows])
        growing = _fork(tips)
        if not growing:
            return
        width = max(map(len, growing.values()))
        # Padding copies a row's first tip, so that it has something to look at.
        parents = [[tip.logit_row for tip in own[:1] * (width - len(own)) + own] for own in growing.values()]
        visible = _forget_unseen(cache, list(growing), visible.flatten(0, 1)[torch.tensor(parents)])
        itself = torch.eye(width, dtype=torch.bool, device=backbone.device).expand(len(growing), -1, -1)
        visible = torch.cat([visible, itself], dim=2)
        prefixes = [prefixes[row] for row in growing]
        step = row_inputs(backbone, list(map(_last_nodes, prefixes, growing.values())), visible)
        logits = backbone.model(**step, cache=cache, use_cache=True).logits
        tips = [
            _Tip(row, (row + 1) * width - len(own) + index, tip.drafts)
            for row, own in enumerate(growing.values())
            for index, tip in enumerate(own)
        ]


def _fork(tips: Sequence[_Tip]) -> dict[int, list[_Tip]]:
    """The tips after one more token, by row. They still name their parents' logits."""
    growing: dict[int, list[_Tip]] = {}
    for tip in tips:
        by_token: dict[int, list[Draft]] = {}
        for draft in tip.drafts:
            if not draft.done:
                by_token.setdefault(draft.tokens[-1], []).append(draft)
        for drafts in by_token.values():
            growing.setdefault(tip.row, []).append(replace(tip, drafts=drafts))
    return growing


def _last_nodes(prefix: Prefix, tips: Sequence[_Tip]) -> NodeRow:
    drafts = [tip.drafts[0] for tip in tips]
    return NodeRow(
        prefix,
        tokens=np.array([draft.tokens[-1] for draft in drafts]),
        depths=np.array([len(draft.request.branch.prompt) + len(draft.tokens) - 1 for draft in drafts]),
        places=np.array([(draft.request.branch.places or [NOWHERE])[-1] for draft in drafts]),
    )


def _forget_unseen(cache: Any, rows: list[int], visible: torch.Tensor) -> torch.Tensor:
    """Keep only `rows` of the cache, and drop finished branches once they repay the copying."""
    if len(rows) < len(cache.layers[0].keys):
        cache.batch_select_indices(torch.tensor(rows, device=visible.device))
    seen = visible.any(1)  # [trees, cached nodes]
    most = int(seen.sum(1).max())
    if most > _WORTH_COMPACTING * seen.shape[1]:
        return visible
    kept = seen.argsort(dim=1, stable=True)[:, None, -most:]  # [trees, 1, most]
    for layer in cache.layers:  # [trees, heads, cached nodes, head size]
        layer.keys = layer.keys.take_along_dim(kept[..., None], dim=2)
        layer.values = layer.values.take_along_dim(kept[..., None], dim=2)
    return visible.take_along_dim(kept, dim=2)


def _generate_rows(
    backbone: Backbone, trees: list[Tree], groups: list[list[Draft]], chooser: Chooser
) -> None:
    """The plain path: transformers' `generate`, made to take the tokens that `chooser` picks."""
    drafts = [draft for [draft] in groups]

    def force(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        growing = [row for row, draft in enumerate(drafts) if not draft.done]
        if growing:
            chooser.extend([drafts[row] for row in growing], logits[growing])
        tokens = [backbone.encoder.end if draft.done else draft.tokens[-1] for draft in drafts]
        forced = torch.full_like(logits, -torch.inf)
        forced[range(len(drafts)), tokens] = 0
        return forced

    rows = [(tree.prefix, branch) for tree in trees for branch in tree.branches]
    backbone.model.generate(
        **plain_inputs(backbone, rows, pad_left=True),
        logits_processor=[force],
        max_new_tokens=max(draft.request.max_new_tokens for draft in drafts),
        do_sample=False,
        use_cache=True,
    )
