"""Images, prompts and answers as tokens, in the model's own chat template."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import torch
from PIL import Image

from ..data.diagram import Point
from ..tasks.prompts import Prompt
from .view import View

Tokens = list[int]
Node = tuple[int, Point]
"""A token, and the place in the picture that it points at."""

NOWHERE = (-1.0, -1.0)
_SLOT = "SLOT7F3A"


@dataclass(frozen=True)
class Prefix:
    """The start of every prompt about one image, or about none."""

    ids: Tokens
    lead: str
    """The template's text between `ids` and the prompt, which is tokenised with the prompt."""
    token_types: dict[str, torch.Tensor] = field(default_factory=dict)
    pixels: dict[str, torch.Tensor] = field(default_factory=dict)
    features: torch.Tensor | None = None
    """What the vision tower makes of the image, in place of its `pixel_values`."""

    @property
    def has_image(self) -> bool:
        return bool(self.pixels) or self.features is not None

    def seen_as(self, features: torch.Tensor) -> "Prefix":
        grid = {name: value for name, value in self.pixels.items() if not name.startswith("pixel_")}
        return replace(self, pixels=grid, features=features)


class Branch(NamedTuple):
    prompt: Tokens
    """With its prefix."""
    answer: Tokens
    places: Sequence[Point] = ()
    """Where the prompt's last tokens point. The answer stays at the last of them."""

    @property
    def inputs(self) -> Tokens:
        """Nothing is predicted from an answer's last token."""
        return self.prompt + self.answer[:-1]

    def nodes(self, after: int) -> list[Node]:
        """The inputs, less the first `after`."""
        unplaced = [NOWHERE] * (len(self.prompt) - after - len(self.places))
        places = chain(unplaced, self.places, repeat(self.places[-1] if self.places else NOWHERE))
        return list(zip(self.inputs[after:], places, strict=False))


class Encoder:
    """The processor runs once for an image, however many prompts follow it."""

    def __init__(self, processor: Any, view: View) -> None:
        self.processor = processor
        self.tokenizer = processor.tokenizer
        self._view = view
        question = {"role": "user", "content": [{"type": "text", "text": _SLOT}]}
        asked = self._template([question], add_generation_prompt=True)
        answered = self._template([question, question | {"role": "assistant"}])
        self.answer_lead, ending = answered.removeprefix(asked).split(_SLOT)[-2:]
        self._text_head, tail = asked.split(_SLOT)
        self._tail = self._markup_ids(tail)
        self._image_head = self._template(
            [{"role": "user", "content": [{"type": "image"}, *question["content"]]}]
        ).split(_SLOT)[0]
        self._markup = set(self.tokenizer.added_tokens_decoder)
        closers = [i for i in self._markup_ids(ending) if i in self._markup]
        self.end: int = closers[0] if closers else self.tokenizer.eos_token_id
        # Most texts come again and again: numbers, answers, and the tasks' own words.
        self._text_ids = lru_cache(2**14)(self._tokenise)
        self._first_tokens: dict[str, int] = {}

    def resize(self, image: Image.Image) -> Image.Image:
        return image.resize(self._view.resized(image.size), Image.Resampling.BICUBIC)

    def prefix(self, image: Image.Image | None) -> Prefix:
        bos = self.tokenizer.bos_token
        options: dict[str, Any] = {"add_special_tokens": not (bos and self._text_head.startswith(bos))}
        if image is None:
            ids, inputs = self.tokenizer(self._text_head, **options)["input_ids"], {}
        else:
            if self._view.multiple > 1:
                options["do_resize"] = False
            inputs = self.processor(
                text=[self._image_head], images=[[self.resize(image)]], return_tensors="pt", **options
            )
            ids = inputs.pop("input_ids")[0].tolist()
            del inputs["attention_mask"]
        length = max((i + 1 for i, token in enumerate(ids) if token in self._markup), default=0)
        return Prefix(
            ids[:length],
            self.tokenizer.decode(ids[length:]),
            token_types={k: v[:, :length] for k, v in inputs.items() if k.endswith("token_type_ids")},
            pixels={k: v for k, v in inputs.items() if not k.endswith("token_type_ids")},
        )

    def branch(self, prefix: Prefix, prompt: Prompt, answer: str | None = None) -> Branch:
        written = [] if answer is None else [*self._text_ids(self.answer_lead + answer), self.end]
        if not prompt.pointers:
            return Branch(prefix.ids + self._text_ids(prefix.lead + prompt.text) + self._tail, written)
        ids = prefix.ids + self._text_ids(prefix.lead + prompt.shared)
        places: list[Point] = []
        # Each is tokenised apart, so that no token spans two places.
        for pointer in prompt.pointers:
            tokens = self._text_ids(pointer.text)
            ids += tokens
            places += [(pointer.x, pointer.y)] * len(tokens)
        rest = self._text_ids(prompt.own) + self._tail
        return Branch(ids + rest, written, places + places[-1:] * len(rest))

    def written(self, tokens: Sequence[int]) -> str:
        """The text of an answer so far, with the template's `answer_lead`."""
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def answer_text(self, tokens: Sequence[int]) -> str:
        return self.written(tokens).removeprefix(self.answer_lead)

    def first_token(self, text: str) -> int:
        if text not in self._first_tokens:
            # SentencePiece starts a text with a token that writes nothing.
            self._first_tokens[text] = next(i for i in self._text_ids(text) if self.written([i]))
        return self._first_tokens[text]

    def _template(self, messages: list[dict], **options: bool) -> str:
        return self.processor.apply_chat_template(messages, tokenize=False, **options)

    def _markup_ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def _tokenise(self, text: str) -> Tokens:
        """A name or question that spells a special token, such as "<image>", stays text."""
        return self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
