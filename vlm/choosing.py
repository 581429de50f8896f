"""Choosing each answer's next token: constraints first, then sampling."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TopPLogitsWarper

from ..tasks.prompts import STOP
from .backbone import Backbone
from .encoding import Branch, Tokens
from .interface import Sampling


@dataclass(frozen=True)
class Request:
    branch: Branch
    max_new_tokens: int
    continuations: Callable[[str], list[str] | None] | None = None
    """The `Prompt`'s method, if the answer is constrained."""


@dataclass
class Draft:
    """An answer that is being written."""

    request: Request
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
        self._nucleus: Any = TopPLogitsWarper(sampling.top_p) if sampling.top_p < 1 else None

    def extend(self, drafts: Sequence[Draft], logits: torch.Tensor) -> None:
        """Add a token to each draft, given logits of [drafts, vocabulary]."""
        logits = logits.to(torch.float32, copy=True)
        logits[:, self._banned] = -torch.inf
        for row, draft in enumerate(drafts):
            allowed = self._allowed(draft)
            if allowed is not None:
                kept = logits[row, allowed]
                logits[row].fill_(-torch.inf)[allowed] = kept
        chosen = self._sample(drafts, logits) if self._temperature > 0 else logits.argmax(-1)
        for draft, token in zip(drafts, chosen.tolist(), strict=True):
            draft.tokens.append(token)
            draft.done = token in self._ends or len(draft.tokens) >= draft.request.max_new_tokens

    def _allowed(self, draft: Draft) -> Tokens | None:
        if draft.request.continuations is None:
            return None
        texts = draft.request.continuations(self._encoder.answer_text(draft.tokens))
        if texts is None:
            return None
        owed = "" if draft.tokens else self._encoder.answer_lead
        return [
            self._encoder.end if text == STOP else self._encoder.first_token(owed + text)
            for text in texts or [STOP]
        ]

    def _sample(self, drafts: Sequence[Draft], logits: torch.Tensor) -> torch.Tensor:
        logits /= self._temperature
        if self._nucleus:
            logits = self._nucleus(None, logits)
        cumulative = logits.softmax(-1).cumsum(-1)
        # Kept clear of 1, so that rounding cannot carry a throw past the last possible token.
        throws = logits.new_tensor([[draft.rng.random() * (1 - 1e-6)] for draft in drafts])
        return torch.searchsorted(cumulative, throws * cumulative[:, -1:], right=True)[:, 0]
