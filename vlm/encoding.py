"""Images, prompts and answers as tokens, in the model's own chat template."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from PIL import Image
from transformers.modeling_outputs import BaseModelOutputWithPooling

from .view import View

_SLOT = "SLOT7F3A"


@dataclass(frozen=True)
class Prefix:
    """The start of every prompt about one image, or about none."""

    ids: list[int]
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

    def image_inputs(self, device: torch.device, copies: int = 1) -> dict[str, Any]:
        inputs: dict[str, Any] = {
            name: torch.cat([value.to(device)] * copies) for name, value in self.pixels.items()
        }
        if self.features is not None:
            features: Any = [self.features.to(device)] * copies
            inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=features)}
        return inputs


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
        closers = [i for i in self._markup_ids(ending) if i in self.tokenizer.added_tokens_decoder]
        self.end: int = closers[0] if closers else self.tokenizer.eos_token_id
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
        markup = self.tokenizer.added_tokens_decoder
        length = max((i + 1 for i, token in enumerate(ids) if token in markup), default=0)
        return Prefix(
            ids[:length],
            self.tokenizer.decode(ids[length:]),
            token_types={k: v[:, :length] for k, v in inputs.items() if k.endswith("token_type_ids")},
            pixels={k: v for k, v in inputs.items() if not k.endswith("token_type_ids")},
        )

    def prompts(self, prefix: Prefix, texts: Sequence[str]) -> list[list[int]]:
        return [
            prefix.ids + ids + self._tail for ids in self._text_ids([prefix.lead + text for text in texts])
        ]

    def answers(self, texts: Sequence[str]) -> list[list[int]]:
        return [[*ids, self.end] for ids in self._text_ids([self.answer_lead + text for text in texts])]

    def written(self, tokens: Sequence[int]) -> str:
        """The text of an answer so far, with the template's `answer_lead`."""
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def answer_text(self, tokens: Sequence[int]) -> str:
        return self.written(tokens).removeprefix(self.answer_lead)

    def first_token(self, text: str) -> int:
        if text not in self._first_tokens:
            # SentencePiece starts a text with a token that writes nothing.
            self._first_tokens[text] = next(i for i in self._text_ids([text])[0] if self.written([i]))
        return self._first_tokens[text]

    def _template(self, messages: list[dict], **options: bool) -> str:
        return self.processor.apply_chat_template(messages, tokenize=False, **options)

    def _markup_ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def _text_ids(self, texts: list[str]) -> list[list[int]]:
        """A name or question that spells a special token, such as "<image>", stays text."""
        if not texts:
            return []
        return self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
