"""A client for any OpenAI-compatible endpoint. It never raises for one bad reply, only for a bad set-up."""

import base64
import os
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import openai

from ..runtime.cache import Cache
from ..runtime.errors import UserError
from ..runtime.machine import cache_folder
from ..runtime.parallel import map_in_threads
from ..tasks.answers import split_thinking
from .chat import (
    CUT_OFF,
    Chat,
    DrawnPicture,
    Failure,
    ListedModel,
    Reply,
    chat_requests,
    read_reply,
    read_tokens,
)
from .endpoint import Endpoint, Usage
from .server_errors import Complaint, ServerRefusal
from .token_limit import THINKING_TOKENS, LimitSearch

__all__ = ["Chat", "Client", "DrawnPicture", "Endpoint", "Reply", "Usage"]

Response = TypeVar("Response")

# Any other parameter is left out, or for `max_tokens` renamed, once a server rejects it by name.
_ESSENTIAL = frozenset({"model", "messages", "prompt", "size", "max_completion_tokens"})
# Unmarked thinking is prose, and a list of numbers that runs on is not.
_PROSE = re.compile(r"(?:[A-Za-z’']+[\s,.:]+){5}|[\u4e00-\u9fff]{6}")
_TOKENS_IF_UNSURE = 4096
_LISTING_SECONDS = 20


class _RequestError(Exception):
    def __init__(self, complaint: Complaint) -> None:
        self.complaint = complaint
        self.problem: Failure = "refused" if complaint.is_about_content else "failed"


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
        self._last_problems: dict[Failure, str] = {}
        self._has_answered = False
        # What the server has taught us, so that later requests get it right at once.
        self._rejected: set[str] = set()
        self._takes_max_tokens = False
        self._thinks: bool | None = None
        self._limit_that_fitted: int | None = None

    def chat(self, chat: Chat) -> Reply:
        return self.chat_all([chat])[0]

    def chat_all(self, chats: Sequence[Chat]) -> list[Reply]:
        asked = zip(chats, chat_requests(chats), strict=True)
        return list(map_in_threads(lambda pair: self._cached_chat(*pair), asked, self.endpoint.concurrency))

    def list_models(self) -> list[ListedModel]:
        """Empty if the server gives no list. A bad key or address shows at the first request."""
        try:
            rows = self._api.with_options(max_retries=0, timeout=_LISTING_SECONDS).models.list().data
            return [
                ListedModel(*(str(getattr(row, key, None) or "") for key in ("id", "root", "parent")))
                for row in rows
            ]
        except (openai.APIError, ValueError, TypeError, AttributeError):
            return []

    def check_scorable(self) -> None:
        """Call before giving a score. Where calls failed, it would measure the server and not the model."""
        url = self.endpoint.base_url
        if self.usage.failed:
            raise UserError(
                f"no score, as {self.usage.failed} of the calls to {url} failed: "
                f"{self._last_problems['failed']}\nRun it again; cached replies cost nothing."
            )
        if self._last_problems and not self._has_answered:
            reasons = "; ".join(self._last_problems.values())
            raise UserError(f"no score, as no call to {url} gave an answer: {reasons}")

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
            self._note(error.problem, error.complaint.message)
            return DrawnPicture(problem=error.problem, detail=error.complaint.message)
        except (AttributeError, TypeError, ValueError):
            return DrawnPicture(problem="failed", detail="the reply is not an image generation")
        if not content:
            # A link is not followed: it could lead to a host that the user never named.
            return DrawnPicture(problem="empty", detail="the reply holds no image data")
        self._cache.put(key, {"image": encoded})
        return DrawnPicture(content)

    def _cached_chat(self, chat: Chat, request: dict[str, Any]) -> Reply:
        key = self._cache_key(request, chat.sample)
        saved = self._cache.get(key)
        reply = Reply(**saved | {"text": split_thinking(saved["text"])[1]}) if saved else None
        if reply and _is_final(reply):
            self._count(cached=1)
        else:
            reply = self._complete(chat, request)
            if _is_final(reply):
                self._cache.put(key, {"text": reply.text, "problem": reply.problem, "detail": reply.detail})
        self._note(reply.problem, reply.detail)
        return reply

    def _complete(self, chat: Chat, request: dict[str, Any]) -> Reply:
        """Ask, and ask again with another token limit if the model or the server needs one."""
        roomy = chat.max_tokens + (THINKING_TOKENS if self._thinks else 0)
        search = LimitSearch(
            chat.max_tokens, max(chat.max_tokens, min(roomy, self._limit_that_fitted or roomy))
        )
        cut_off = None
        while True:
            try:
                reply = self._ask(request | {"max_tokens": search.limit})
            except _RequestError as error:
                complaint = error.complaint
                if error.problem == "failed" and search.after_rejection(complaint):
                    continue
                if cut_off and (complaint.is_about_request or complaint.is_limit_too_high):
                    return cut_off
                self._stop_if_hopeless(complaint)
                return Reply(problem=error.problem, detail=complaint.message)
            if search.too_high and search.limit > chat.max_tokens:
                self._limit_that_fitted = search.limit
            if reply.has_thought or (reply.problem == "cut off" and not reply.text):
                self._thinks = True
            elif not reply.problem and self._thinks is None:
                self._thinks = False
            if reply.problem != "cut off":
                return reply
            cut_off = reply
            if not search.after_cut_off(self._room_to_think(chat, reply), reply.tokens.prompt):
                return reply

    def _room_to_think(self, chat: Chat, cut_off: Reply) -> int:
        if self._thinks:
            return THINKING_TOKENS
        # Where the chat template opens the thinking, no tag shows it until it ends.
        may_think = self._thinks is None and chat.whole and _PROSE.search(cut_off.text)
        return _TOKENS_IF_UNSURE if may_think else 0

    def _ask(self, request: dict[str, Any]) -> Reply:
        try:
            return read_reply(self._send(self._api.chat.completions.create, request))
        except _RequestError as error:
            if error.complaint.is_limit_too_low:  # OpenAI's way to say that thinking took every token
                return Reply(problem="cut off", detail=CUT_OFF)
            raise

    def _send(self, create: Callable[..., Response], request: dict[str, Any]) -> Response:
        while True:
            sent = request
            try:
                with self._slots:
                    sent = self._accepted(request)  # Others may have learnt more during the wait.
                    essential = {name: sent[name] for name in sent.keys() & _ESSENTIAL}
                    others = {name: sent[name] for name in sent.keys() - _ESSENTIAL}
                    response = create(**{"model": self.endpoint.model} | essential, extra_body=others)
            except openai.APIStatusError as error:
                complaint = self._complaint(error.status_code, error.body)
            except (openai.APIError, ValueError) as error:
                self._stop_if_unreachable(error)
                raise _RequestError(self._complaint(500, str(error))) from None
            else:
                if not (failure := getattr(response, "error", None)):
                    self._takes_max_tokens |= "max_tokens" in sent
                    tokens = read_tokens(response)
                    self._count(calls=1, prompt_tokens=tokens.prompt, completion_tokens=tokens.completion)
                    return response
                complaint = self._complaint(200, failure)
            if not complaint.is_limit_too_high:  # "Add credit, or ask for fewer tokens" leaves a way out.
                self._stop_if_hopeless(complaint)
            if not (rejected := self._rejected_parameter(complaint, sent)):
                raise _RequestError(complaint)
            self._rejected.add(rejected)

    def _accepted(self, request: dict[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in request.items() if name not in self._rejected}
        if "max_tokens" in request and "max_tokens" not in sent:
            sent["max_completion_tokens"] = request["max_tokens"]
        return sent

    def _rejected_parameter(self, complaint: Complaint, sent: dict[str, Any]) -> str | None:
        if not complaint.is_about_request or complaint.is_limit_too_high or complaint.is_limit_too_low:
            return None
        optional = sent.keys() - _ESSENTIAL - ({"max_tokens"} if self._takes_max_tokens else set())
        return next((name for name in re.findall(r"\w+", complaint.words) if name in optional), None)

    def _complaint(self, status: int, body: object) -> Complaint:
        complaint = Complaint.read(status, body)
        message = complaint.message.replace(self._key, "***") if self._key else complaint.message
        return replace(complaint, message=message[:300])

    def _stop_if_hopeless(self, complaint: Complaint) -> None:
        """A set-up that no request can survive stops the run. Anything else costs one reply."""
        if complaint.is_about_content:
            return
        if complaint.is_bad_key:
            state = "was not accepted" if self._key else "is not set"
            cause = f"needs a key, and {self.endpoint.key_variable} {state}"
        elif complaint.is_out_of_money:
            cause = "has no credit or quota left for this key"
        elif complaint.is_unknown_model:
            cause = f"does not serve {self.endpoint.model}"
        else:
            return
        raise ServerRefusal(f"{self.endpoint.base_url} {cause}: {complaint.message}") from None

    def _stop_if_unreachable(self, error: Exception) -> None:
        unreachable = isinstance(error, openai.APIConnectionError)
        if unreachable and not isinstance(error, openai.APITimeoutError) and not self.usage.calls:
            raise ServerRefusal(
                f"cannot connect to {self.endpoint.base_url}; is the server running?"
            ) from None

    def _note(self, problem: Failure | None, detail: str) -> None:
        if problem:
            self._last_problems[problem] = detail
        else:
            self._has_answered = True
        self._count(failed=problem == "failed")

    def _cache_key(self, request: dict[str, Any], sample: int) -> list[object]:
        endpoint = self.endpoint
        return [endpoint.base_url.rstrip("/"), endpoint.model + endpoint.revision, request, sample]

    def _count(self, **amounts: int) -> None:
        with self._counting:
            for name, amount in amounts.items():
                setattr(self.usage, name, getattr(self.usage, name) + amount)


def _is_final(reply: Reply) -> bool:
    """Whether asking again would give the same. A failure may pass, and a server may get a longer context."""
    return reply.problem == "refused" or (reply.problem != "failed" and bool(reply.text))
