"""Choosing each answer's next token: constraints first, then sampling."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from ..tasks.prompts import STOP
from .backbone import Backbone
from .interface import Sampling
from .tree import Tokens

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
