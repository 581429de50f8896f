"""A chat and its reply, and their form on the wire."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from openai.types.chat import ChatCompletion
from PIL import Image

from ..data.images import encode_image

Failure = Literal["refused", "empty", "cut off", "failed"]


@dataclass(frozen=True)
class Chat:
    """A user's turn, made of pictures and text in order."""

    parts: Sequence[str | Image.Image]
    system: str = ""
    max_tokens: int = 1024
    temperature: float = 0.0
    top_p: float | None = None
    sample: int = 0
    """Which independent draw this is. Equal chats with different numbers are cached apart."""
    json: bool = False


class TokenCounts(NamedTuple):
    """What one reply cost: nothing, if it came from our cache."""

    prompt: int = 0
    completion: int = 0
    thinking: int = 0


@dataclass(frozen=True)
class Reply:
    text: str = ""
    problem: Failure | None = None
    detail: str = ""
    tokens: TokenCounts = field(default=TokenCounts(), compare=False)


@dataclass(frozen=True)
class DrawnPicture:
    content: bytes = b""
    problem: Failure | None = None
    detail: str = ""


def chat_requests(chats: Sequence[Chat]) -> list[dict[str, Any]]:
    """A picture that several chats share is encoded once."""
    urls: dict[int, str] = {}

    def content(part: str | Image.Image) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        if id(part) not in urls:
            urls[id(part)] = _data_url(part)
        return {"type": "image_url", "image_url": {"url": urls[id(part)]}}

    def request(chat: Chat) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [{"role": "system", "content": chat.system}] if chat.system else []
        messages.append({"role": "user", "content": [content(part) for part in chat.parts]})
        settings = {
            "max_tokens": chat.max_tokens,
            "temperature": chat.temperature,
            "top_p": chat.top_p,
            "response_format": {"type": "json_object"} if chat.json else None,
        }
        return {"messages": messages} | {name: value for name, value in settings.items() if value is not None}

    return [request(chat) for chat in chats]


def read_reply(response: ChatCompletion) -> Reply:
    tokens = read_tokens(response)
    try:
        choice = response.choices[0]
        text, refusal = (choice.message.content or "").strip(), choice.message.refusal
    except (AttributeError, IndexError, TypeError):  # The client passes on whatever came with status 200.
        return Reply("", "failed", "the reply is not a chat completion", tokens)
    if refusal or choice.finish_reason == "content_filter":
        return Reply(text, "refused", refusal or "stopped by a content filter", tokens)
    if choice.finish_reason == "length":
        return Reply(text, "cut off", "the reply reached the token limit", tokens)
    return Reply(text, tokens=tokens) if text else Reply("", "empty", "the reply holds no text", tokens)


def read_tokens(response: object) -> TokenCounts:
    def count(*path: str) -> int:
        value = getattr(response, "usage", None)
        for name in path:
            value = getattr(value, name, None)
        return value if isinstance(value, int) else 0

    prompt = count("prompt_tokens") or count("input_tokens")
    completion = count("completion_tokens") or count("output_tokens")
    # Some servers show hidden reasoning only as a surplus in the total.
    surplus = max(count("total_tokens") - prompt - completion, 0)
    thinking = count("completion_tokens_details", "reasoning_tokens") or surplus
    return TokenCounts(prompt, completion + surplus, thinking)


def _data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(encode_image(image)).decode()
