"""A client for any OpenAI-compatible endpoint. It never raises for one bad reply, only for a bad set-up."""

import base64
import os
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from ..runtime.cache import Cache
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder
from ..runtime.parallel import map_in_threads
from .chat import Chat, DrawnPicture, Failure, Reply, chat_requests, read_reply, read_tokens

__all__ = ["Chat", "Client", "DrawnPicture", "Endpoint", "Reply", "Usage"]

Response = TypeVar("Response")

THINKING_TOKENS = 16_384
"""Added to the token limit of a model that spends it on hidden reasoning."""

# What to send instead when a server rejects a parameter by name. None leaves it out.
_FALLBACKS = {
    "max_tokens": "max_completion_tokens",
    "temperature": None,
    "top_p": None,
    "response_format": None,
}
_REFUSAL_CODES = ("content_filter", "content_policy_violation", "moderation_blocked")


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served. It names the key's variable and never holds the key, so it is safe to log."""

    model: str
    base_url: str
    key_variable: str = "OPENAI_API_KEY"
    concurrency: int = 8
    retries: int = 4
    timeout: float = 180.0
    cache: str | None = "default"
    """A folder for replies, "default" for the user's cache folder, or None to keep none."""

    def __post_init__(self) -> None:
        url = urlsplit(self.base_url or "")
        if url.username or url.password or url.query:
            raise UserError(f"the base URL must hold no key or query; put the key in {self.key_variable}")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise UserError(f"the base URL must look like http://localhost:8000/v1, not {self.base_url!r}")
        if not self.model:
            raise UserError(f"name the model that {self.base_url} serves")
        if self.concurrency < 1:
            raise UserError(f"concurrency must be at least 1, not {self.concurrency}")


@dataclass
class Usage:
    calls: int = 0
    """Requests that the server answered."""
    cached: int = 0
    failed: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __str__(self) -> str:
        return (
            f"{self.calls} calls ({self.prompt_tokens} tokens in, {self.completion_tokens} out), "
            f"{self.cached} replies from the cache, {self.failed} failed"
        )


class _RequestError(Exception):
    def __init__(self, problem: Failure, detail: str) -> None:
        self.problem: Failure = problem
        self.detail = detail


class Client:
    """Safe to share between threads, which then share its bound on concurrency."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.usage = Usage()
        self._key = os.environ.get(endpoint.key_variable, "").strip()
        self._api = openai.OpenAI(
            base_url=endpoint.base_url,
            api_key=self._key or "none",  # Local servers need no key, but the client insists on one.
            max_retries=endpoint.retries,
            timeout=endpoint.timeout,
        )
        self._cache = Cache(cache_folder("replies") if endpoint.cache == "default" else endpoint.cache)
        self._slots = threading.BoundedSemaphore(endpoint.concurrency)
        self._counting = threading.Lock()
        self._rejected: set[str] = set()
        self._thinks = False

    def chat(self, chat: Chat) -> Reply:
        return self.chat_all([chat])[0]

    def chat_all(self, chats: Sequence[Chat]) -> list[Reply]:
        asked = zip(chat_requests(chats), (chat.sample for chat in chats), strict=True)
        return list(map_in_threads(lambda pair: self._cached_chat(*pair), asked, self.endpoint.concurrency))

    def draw(self, prompt: str, size: str | None = None, sample: int = 0) -> DrawnPicture:
        """One picture from the image-generation endpoint."""
        request = {"prompt": prompt, "response_format": "b64_json", **({"size": size} if size else {})}
        key = self._cache_key(request, sample)
        if saved := self._cache.get(key):
            self._count(cached=1)
            return DrawnPicture(base64.b64decode(saved["image"]))
        try:
            response = self._send(self._api.images.generate, request)
            encoded = response.data[0].b64_json if response.data else None
            content = base64.b64decode(encoded or "")
        except _RequestError as error:
            return DrawnPicture(problem=error.problem, detail=error.detail)
        except (AttributeError, TypeError, ValueError):
            return DrawnPicture(problem="failed", detail="the reply is not an image generation")
        if not content:
            # A link is not followed: it could lead to a host that the user never named.
            return DrawnPicture(problem="empty", detail="the reply holds no image data")
        self._cache.put(key, {"image": encoded})
        return DrawnPicture(content)

    def _cached_chat(self, request: dict[str, Any], sample: int) -> Reply:
        key = self._cache_key(request, sample)
        if saved := self._cache.get(key):
            self._count(cached=1)
            return Reply(**saved)
        try:
            reply = self._complete(request)
        except _RequestError as error:
            reply = Reply(problem=error.problem, detail=error.detail)
        if reply.problem not in ("failed", "empty"):  # These may pass, so a rerun asks again.
            self._cache.put(key, {"text": reply.text, "problem": reply.problem, "detail": reply.detail})
        return reply

    def _complete(self, request: dict[str, Any]) -> Reply:
        extra = THINKING_TOKENS if self._thinks else 0
        response = self._send(
            self._api.chat.completions.create, {**request, "max_tokens": request["max_tokens"] + extra}
        )
        reply = read_reply(response)
        if reply.problem == "cut off" and not extra and (not reply.text or reply.tokens.thinking):
            self._thinks = True
            return self._complete(request)
        return reply

    def _send(self, create: Callable[..., Response], request: dict[str, Any]) -> Response:
        while True:
            sent = request
            try:
                with self._slots:
                    sent = self._accepted(request)  # Others may have learnt more during the wait.
                    response = create(model=self.endpoint.model, **sent)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if not (rejected := _rejected_parameter(error, sent)):
                    raise self._explain(error) from None
                self._rejected.add(rejected)
            except (openai.APIError, ValueError) as error:
                raise self._explain(error) from None
            else:
                tokens = read_tokens(response)
                self._count(calls=1, prompt_tokens=tokens.prompt, completion_tokens=tokens.completion)
                return response

    def _accepted(self, request: dict[str, Any]) -> dict[str, Any]:
        names = {name: _FALLBACKS[name] if name in self._rejected else name for name in request}
        return {sent: request[name] for name, sent in names.items() if sent}

    def _explain(self, error: Exception) -> Exception:
        """A set-up that no request can survive stops the run. Anything else costs one reply."""
        self._count(failed=1)
        detail = (str(error).replace(self._key, "***") if self._key else str(error))[:300]
        url = self.endpoint.base_url
        if isinstance(error, openai.AuthenticationError):
            state = "was not accepted" if self._key else "is not set"
            return UserError(f"{url} needs a key, and {self.endpoint.key_variable} {state}")
        if isinstance(error, openai.NotFoundError | openai.PermissionDeniedError):
            return UserError(f"{url} does not serve {self.endpoint.model}: {detail}")
        unreachable = isinstance(error, openai.APIConnectionError)
        if unreachable and not isinstance(error, openai.APITimeoutError) and not self.usage.calls:
            return UserError(f"cannot connect to {url}; is the server running?")
        refused = getattr(error, "code", None) in _REFUSAL_CODES
        return _RequestError("refused" if refused else "failed", detail)

    def _cache_key(self, request: dict[str, Any], sample: int) -> list[object]:
        return [self.endpoint.base_url.rstrip("/"), self.endpoint.model, request, sample]

    def _count(self, **amounts: int) -> None:
        with self._counting:
            for name, amount in amounts.items():
                setattr(self.usage, name, getattr(self.usage, name) + amount)


def _rejected_parameter(error: openai.APIStatusError, sent: dict[str, Any]) -> str | None:
    named = re.findall(r"\w+", f"{error.param} {error.message}")
    return next((name for name in named if name in _FALLBACKS and name in sent), None)
