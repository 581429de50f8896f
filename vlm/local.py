"""A model that runs in this process, as the workflow, mining and evaluation ask it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from peft.tuners.lora import LoraLayer
from PIL import Image

from ..runtime import ranks
from ..runtime.errors import UserError
from .adapters import load_adapters
from .backbone import load_backbone
from .config import ModelConfig
from .decoding import Request, decode
from .encoding import Prefix
from .features import FrozenTower
from .interface import GREEDY, Query, Sampling
from .scoring import fall_back_if_wrong, tree_gap
from .view import View


class LocalModel:
    def __init__(self, config: ModelConfig) -> None:
        self.backbone = load_backbone(config, device=ranks.device())
        adapters = self.backbone.checkpoint.adapters
        self._peft = load_adapters(self.backbone.model, adapters) if adapters else None
        self.backbone.model.to(self.backbone.device).eval()
        tower = set(self.backbone.model.modules()) - self.backbone.language_modules()
        self._tower_is_adapted = any(isinstance(module, LoraLayer) for module in tower)
        self._with_features = (
            self.backbone.with_features
            if self._tower_is_adapted
            else FrozenTower(self.backbone).with_features
        )
        self._last: tuple[Image.Image | None, str | None, Prefix] | None = None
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
        encoder = self.backbone.encoder
        adapter = adapter if adapter in self.adapters else None
        with self._using(adapter):
            prefix = self._prefix(image, adapter if self._tower_is_adapted else None)
            prompts = encoder.prompts(prefix, [query.prompt.text for query in queries])
            requests = [self._request(query, prompt) for query, prompt in zip(queries, prompts, strict=True)]
            groups = decode(self.backbone, prefix, requests, sampling)
        return [[encoder.answer_text(tokens) for tokens in group] for group in groups]

    def _prefix(self, image: Image.Image | None, adapter: str | None) -> Prefix:
        """Callers ask about one image several times in a row, so its features are kept until the next."""
        if self._last is None or self._last[:2] != (image, adapter):
            prefix = self.backbone.encoder.prefix(image)
            if self.backbone.shared_prefix:
                prefix = self._with_features(prefix)
            self._last = (image and image.copy(), adapter, prefix)
        return self._last[2]

    def _request(self, query: Query, prompt: list[int]) -> Request:
        room = self.backbone.context_length - len(prompt)
        if room < 1:
            raise UserError(
                f"A {query.prompt.task} prompt has {len(prompt)} tokens with its image, and this model "
                f"reads at most {self.backbone.context_length}."
            )
        constrained = query.constrained and (query.prompt.choices or query.prompt.opening)
        continuations = query.prompt.continuations if constrained else None
        return Request(prompt, min(query.max_new_tokens, room), continuations)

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
