"""How the rest of the product asks a model, local or served, many questions about one image."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from ..tasks.prompts import Prompt
from .view import View


@dataclass(frozen=True, slots=True)
class Query:
    prompt: Prompt
    max_new_tokens: int = 64
    constrained: bool = True
    """Whether to allow only what `prompt.continuations` does. A served model may ignore this."""


@dataclass(frozen=True, slots=True)
class Sampling:
    """Every sampling parameter; a checkpoint's own are never used. A temperature of 0 is greedy."""

    temperature: float = 0.0
    top_p: float = 1.0
    count: int = 1
    """Answers to each query."""
    seed: int = 0


GREEDY = Sampling()


class Model(Protocol):
    @property
    def view(self) -> View:
        """How boxes are written for this model, and the frame that they refer to."""
        ...

    @property
    def adapters(self) -> Collection[str]:
        """The tasks that have a LoRA adapter."""
        ...

    def answer(
        self,
        image: Image.Image | None,
        queries: Sequence[Query],
        sampling: Sampling = GREEDY,
        adapter: str | None = None,
    ) -> list[list[str]]:
        """`sampling.count` answers to each query, about an image at its original size.

        An `adapter` that the model lacks means the base weights.
        """
        ...
