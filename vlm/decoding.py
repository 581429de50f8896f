"""Answers to many prompts about one image: one prefill, then every answer grows as a branch of its tree."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache, TopKLogitsWarper, TopPLogitsWarper

from ..tasks.prompts import STOP
from .backbone import Backbone
from .encoding import Prefix
from .interface import Sampling
from .tree import Tokens, Tree, split

Continuations = Callable[[str], list[str] | None]


@dataclass
class Draft:
    """An answer that is being written."""

    limit: int
    continuations: Continuations | None
    rng: random.Random
    """Its own, so that an answer does not depend on the others in its batch."""
    tokens: Tokens = field(default_factory=list)
    done: bool = False


class Chooser:
    def __init__(self, backbone: Backbone, sampling: Sampling) -> None:
        self._encoder = backbone.encoder
        self._banned = backbone.placeholders
        self._ends = backbone.model.generation_config.eos_token_id
        self._temperature = sampling.temperature
        self._warpers: list[Any] = [TopKLogitsWarper(sampling.top_k)] if sampling.top_k else []
        if sampling.top_p < 1:
            self._warpers.append(TopPLogitsWarper(sampling.top_p))

    def extend(self, drafts: Sequence[Draft], logits: torch.Tensor) -> None:
        """Add a token to each draft, given a row of logits for each."""
        logits = logits.to(torch.float32, copy=True)
        logits[:, self._banned] = -torch.inf
        for draft, row in zip(drafts, logits, strict=True):
            if (allowed := self._allowed(draft)) is not None:
                kept = row[allowed]
                row.fill_(-torch.inf)[allowed] = kept
        chosen = self._sample(drafts, logits) if self._temperature > 0 else logits.argmax(-1)
        for draft, token in zip(drafts, chosen.tolist(), strict=True):
            draft.tokens.append(token)
            draft.done = token in self._ends or len(draft.tokens) >= draft.limit

    def _allowed(self, draft: Draft) -> Tokens | None:
        if draft.continuations is None:
            return None
        written, lead = self._encoder.written(draft.tokens), self._encoder.answer_lead
        texts = draft.continuations(written.removeprefix(lead))
        if texts is None:
            return None
        owed = "" if draft.tokens else lead
        return [
            self._encoder.end if text == STOP else self._encoder.first_token(owed + text)
            for text in texts or [STOP]
        ]

    def _sample(self, drafts: Sequence[Draft], logits: torch.Tensor) -> torch.Tensor:
        logits /= self._temperature
        for warper in self._warpers:
            logits = warper(None, logits)
        cumulative = logits.softmax(-1).cumsum(-1)
        # Kept clear of 1, so that rounding cannot carry a throw past the last possible token.
        throws = logits.new_tensor([[draft.rng.random() * (1 - 1e-6)] for draft in drafts])
        return torch.searchsorted(cumulative, throws * cumulative[:, -1:], right=True)[:, 0]


@dataclass(frozen=True)
class Request:
    prompt: Tokens
    max_new_tokens: int
    continuations: Continuations | None = None


@torch.no_grad()
def decode(
    backbone: Backbone, prefix: Prefix, requests: Sequence[Request], sampling: Sampling
) -> list[list[Tokens]]:
    """`sampling.count` answers to each request, with their end token unless they ran out of room."""
    groups = [
        [
            Draft(request.max_new_tokens, request.continuations, random.Random(f"{sampling.seed}/{i}/{k}"))
            for k in range(sampling.count)
        ]
        for i, request in enumerate(requests)
    ]
    prompts = [request.prompt for request in requests]
    chooser = Chooser(backbone, sampling)
    # One block for all steps, because autocast keeps its copies of the weights only that long.
    with backbone.autocast():
        if backbone.shared_prefix:
            prefix = backbone.with_features(prefix)
            for part in split(prompts, backbone.token_budget, shared_prefix=True):
                _grow_tree(backbone, prefix, [prompts[i] for i in part], [groups[i] for i in part], chooser)
        else:
            rows = [(prompt, draft) for prompt, group in zip(prompts, groups, strict=True) for draft in group]
            for part in split([prompt for prompt, _ in rows], backbone.token_budget, shared_prefix=False):
                _generate_rows(backbone, prefix, [rows[i] for i in part], chooser)
    return [[draft.tokens for draft in group] for group in groups]


def _grow_tree(
    backbone: Backbone, prefix: Prefix, prompts: list[Tokens], groups: list[list[Draft]], chooser: Chooser
) -> None:
    """All branches share one key-value cache. `visible` says which of its entries each tip may see."""
    tree, cache = Tree.of(prompts), DynamicCache()
    leaves = torch.tensor([path[-1] for path in tree.paths])
    visible = tree.visible(backbone.device)
    logits = backbone.model(
        **backbone.tree_inputs(prefix, tree.tokens, tree.depths, visible),
        **prefix.image_inputs(backbone.device),
        logits_to_keep=leaves.to(backbone.device),
        cache=cache,
        use_cache=True,
    ).logits[0]
    visible, depths = visible[leaves], tree.depths[leaves]
    growing = [(draft, tip) for tip, group in enumerate(groups) for draft in group]
    while True:
        chooser.extend([draft for draft, _ in growing], logits[[tip for _, tip in growing]])
        # Answers that are equal so far keep sharing a tip.
        tips: dict[tuple[int, int], int] = {}
        growing = [
            (draft, tips.setdefault((tip, draft.tokens[-1]), len(tips)))
            for draft, tip in growing
            if not draft.done
        ]
        if not growing:
            return
        parents, tokens = torch.tensor(list(tips)).unbind(1)
        itself = torch.eye(len(tips), dtype=torch.bool, device=backbone.device)
        visible = torch.cat([_forget_unseen(cache, visible[parents]), itself], dim=1)
        depths = depths[parents] + 1
        inputs = backbone.tree_inputs(prefix, tokens, depths, visible)
        logits = backbone.model(**inputs, cache=cache, use_cache=True).logits[0]


def _forget_unseen(cache: Any, visible: torch.Tensor) -> torch.Tensor:
    """Drop finished branches from the cache, once they are enough of it to repay the copying."""
    seen = visible.any(0)
    if seen.float().mean() > 0.75:
        return visible
    for layer in cache.layers:
        layer.keys, layer.values = layer.keys[:, :, seen], layer.values[:, :, seen]
    return visible[:, seen]


def _generate_rows(
    backbone: Backbone, prefix: Prefix, rows: list[tuple[Tokens, Draft]], chooser: Chooser
) -> None:
    """The plain path: transformers' `generate`, made to take the tokens that `chooser` picks."""
    drafts = [draft for _, draft in rows]

    def force(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        growing = [row for row, draft in enumerate(drafts) if not draft.done]
        if growing:
            chooser.extend([drafts[row] for row in growing], logits[growing])
        tokens = [backbone.encoder.end if draft.done else draft.tokens[-1] for draft in drafts]
        forced = torch.full_like(logits, -torch.inf)
        forced[range(len(drafts)), tokens] = 0
        return forced

    backbone.model.generate(
        **backbone.row_inputs([(prefix, prompt) for prompt, _ in rows], pad_left=True),
        **prefix.image_inputs(backbone.device, len(rows)),
        logits_processor=[force],
        max_new_tokens=max(draft.limit for draft in drafts),
        do_sample=False,
        use_cache=True,
    )
