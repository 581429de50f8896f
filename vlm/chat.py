"""A chat and its reply, and their form on the wire."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from openai.types.chat import ChatCompletion
from PIL import Image

from ..data.images import encode_image
from ..tasks.answers import split_thinking

Failure = Literal["refused", "empty", "cut off", "failed"]
CUT_OFF = "the reply reached the token limit"


@dataclass(frozen=True)
class Chat:
    """A user's turn, made of pictures and text in order."""

    parts: Sequence[str | Image.Image]
    system: str = ""
    max_tokens: int = 1024
    """For the answer. A model that thinks first is given more."""
    temperature: float = 0.0
    top_p: float | None = None
    sample: int = 0
    """Which independent draw this is. Equal chats with different numbers are cached apart."""
    json: bool = False
    whole: bool = False
    """A reply that is cut off is of no use. If it might be unmarked thinking, it is asked for again."""
    extra: Mapping[str, float] = field(default_factory=dict)
    """Sampling parameters that only some servers know. One that is rejected by name is left out."""
    model: str | None = None
    """Another name than the endpoint's, such as that of an adapter."""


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
    has_thought: bool = field(default=False, compare=False)
    """The model thought before it answered. `text` holds none of that."""


@dataclass(frozen=True)
class DrawnPicture:
    content: bytes = b""
    problem: Failure | None = None
    detail: str = ""


class ListedModel(NamedTuple):
    """An entry of a server's list of models. vLLM gives the last two; most servers leave them empty."""

    name: str
    root: str = ""
    """The folder or hub id that it was loaded from."""
    parent: str = ""
    """The model that it is an adapter of."""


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
            "model": chat.model,
            **chat.extra,
        }
        return {"messages": messages} | {name: value for name, value in settings.items() if value is not None}

    return [request(chat) for chat in chats]


def read_reply(response: ChatCompletion) -> Reply:
    tokens = read_tokens(response)
    try:
        choice = response.choices[0]
        parts = _content_parts(choice.message.model_dump(warnings=False))
        thinking, text = split_thinking("".join(parts["text"]))
        refusal = " ".join(parts["refusal"])
    except (AttributeError, LookupError, TypeError):  # The client passes on whatever came with status 200.
        return Reply("", "failed", "the reply is not a chat completion", tokens)
    reply = Reply(text, tokens=tokens, has_thought=bool(thinking or parts["thinking"] or tokens.thinking))
    ending = str(choice.finish_reason).lower()
    if refusal or ending in ("content_filter", "refusal", "safety"):
        return replace(reply, problem="refused", detail=refusal or "stopped by a content filter")
    if ending in ("length", "max_tokens", "model_length"):
        return replace(reply, problem="cut off", detail=CUT_OFF)
    if ending in ("error", "abort"):
        return replace(reply, problem="failed", detail="the server broke off the reply")
    if not text:
        return replace(reply, problem="empty", detail="the reply holds no text")
    return reply


def _content_parts(message: dict[str, Any]) -> dict[str, list[Any]]:
    """A message's text, refusals and thinking. Its content is one text, or a list of typed parts."""
    parts: dict[str, list[Any]] = {
        "text": [],
        "refusal": [message["refusal"]] if message.get("refusal") else [],
        "thinking": [message[key] for key in ("reasoning", "reasoning_content") if message.get(key)],
    }
    content = message.get("content") or []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            parts["text"].append(part)
        elif part.get("thought") or part.get("type") in ("thinking", "reasoning", "redacted_thinking"):
            parts["thinking"].append(part)
        elif part.get("type") == "refusal":
            parts["refusal"].append(part["refusal"])
        elif part.get("type") in ("text", "output_text", None):
            parts["text"].append(part["text"])
    return parts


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
