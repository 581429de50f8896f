"""A model that runs in this process, as the workflow, mining and evaluation ask it."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from peft.tuners.lora import LoraLayer
from PIL import Image

from ..runtime import ranks
from ..runtime.errors import UserError
from ..runtime.progress import map_in_batches
from .adapters import load_adapters
from .backbone import load_backbone
from .batching import Batcher
from .choosing import Request
from .config import ModelConfig
from .decoding import Inquiry, decode
from .encoding import Prefix
from .features import FrozenTower
from .interface import GREEDY, Query, Sampling
from .scoring import fall_back_if_wrong, tree_gap
from .view import View

Item = TypeVar("Item")
Result = TypeVar("Result")

# More than the token budget admits to one pass of a large model, so that trees of like size can be paired.
_DIAGRAMS_AT_ONCE = 16


@dataclass(frozen=True)
class _Call:
    image: Image.Image | None
    queries: Sequence[Query]
    sampling: Sampling
    adapter: str | None


class LocalModel:
    def __init__(self, config: ModelConfig, blind: bool = False) -> None:
        """A `blind` model is shown white in place of every picture, as a control."""
        self._blind = blind
        self.backbone = load_backbone(config, device=ranks.device())
        adapters = self.backbone.checkpoint.adapters
        self._peft = load_adapters(self.backbone.model, adapters) if adapters else None
        self.backbone.model.to(self.backbone.device).eval()
        tower = set(self.backbone.model.modules()) - self.backbone.language_modules()
        self._tower_is_adapted = any(isinstance(module, LoraLayer) for module in tower)
        self._tower = self.backbone if self._tower_is_adapted else FrozenTower(self.backbone)
        self._recent: dict[object, Prefix] = {}
        self._batcher = Batcher(self._answer_all)
        if self.backbone.shared_prefix:
            fall_back_if_wrong(self.backbone, tree_gap(self.backbone, self.backbone.model))

    @property
    def view(self) -> View:
        return self.backbone.checkpoint.view

    @property
    def adapters(self) -> Collection[str]:
        return self.backbone.checkpoint.adapters.keys()

    def answer(
        self,
        image: Image.Image | None,
        queries: Sequence[Query],
        sampling: Sampling = GREEDY,
        adapter: str | None = None,
    ) -> list[list[str]]:
        if not queries:
            return []
        if image and self._blind:
            image = Image.new("RGB", image.size, "white")
        return self._batcher.call(
            _Call(image, queries, sampling, adapter if adapter in self.adapters else None)
        )

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """`work` for each item, over all ranks. What several items ask of this model is decoded together."""
        return map_in_batches(lambda batch: self._batcher.map(work, batch), items, _DIAGRAMS_AT_ONCE, label)

    def _answer_all(self, calls: list[_Call]) -> list[list[list[str]]]:
        alike: dict[tuple[str | None, Sampling], list[int]] = {}
        for number, call in enumerate(calls):
            alike.setdefault((call.adapter, replace(call.sampling, seed=0)), []).append(number)
        answers = {}
        for (adapter, sampling), numbers in alike.items():
            with self._using(adapter):
                inquiries = [self._inquiry(calls[number]) for number in numbers]
                answers.update(zip(numbers, decode(self.backbone, inquiries, sampling), strict=True))
        text = self.backbone.encoder.answer_text
        return [[list(map(text, group)) for group in answers[number]] for number in range(len(calls))]

    def _inquiry(self, call: _Call) -> Inquiry:
        prefix = self._prefix(call.image, call.adapter if self._tower_is_adapted else None)
        return Inquiry(prefix, [self._request(prefix, query) for query in call.queries], call.sampling.seed)

    def _prefix(self, image: Image.Image | None, adapter: str | None) -> Prefix:
        """Callers ask about an image several times in a row, so the latest features are kept."""
        key = (adapter, image and (image.size, hashlib.sha256(image.tobytes()).digest()))
        if key not in self._recent:
            prefix = self.backbone.encoder.prefix(image)
            self._recent[key] = self._tower.with_features(prefix) if self.backbone.shared_prefix else prefix
        if len(self._recent) > 2 * _DIAGRAMS_AT_ONCE:
            del self._recent[next(old for old in self._recent if old != key)]
        return self._recent[key]

    def _request(self, prefix: Prefix, query: Query) -> Request:
        prompt = query.prompt
        branch = self.backbone.encoder.branch(prefix, prompt)
        room = self.backbone.context_length - len(branch.prompt)
        if room < 1:
            raise UserError(
                f"A {prompt.task} prompt has {len(branch.prompt)} tokens with its image, and this model "
                f"reads at most {self.backbone.context_length}."
            )
        constrained = query.constrained and (prompt.choices or prompt.opening)
        return Request(branch, min(query.max_new_tokens, room), prompt.continuations if constrained else None)

    @contextmanager
    def _using(self, adapter: str | None) -> Iterator[None]:
        if self._peft is None:
            yield
        elif adapter is None:
            with self._peft.disable_adapter():
                yield
        else:
            self._peft.set_adapter(adapter, inference_mode=True)
            yield
