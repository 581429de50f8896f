"""Every model call is written down before it is sent, and its reply when it arrives.

A resumed run executes the same code from the top, and gets the recorded replies for nothing.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from PIL import Image

from ...data.files import find_files
from ...runtime.atomic import write_bytes
from ...runtime.errors import UserError
from ...vlm.served import Chat, Client, Endpoint
from ..records import Stored, read_record, write_record

Medium = Literal["text", "image"]
RETRY_PAUSES = (2.0, 10.0)


class Call(Stored):
    medium: Medium
    repair: bool = False
    problem: str = "interrupted"
    """Empty for a whole reply."""
    detail: str = ""
    reply: str = ""
    requests: int = 1
    """Two when a reasoning model used up its token limit and the client asked again."""
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def lost(self) -> bool:
        """No output came of it, so asking again is not a second sample."""
        return self.problem in ("interrupted", "failed")


class Account(Stored):
    text_calls: int
    image_calls: int
    repairs: int
    lost_calls: int
    input_tokens: int
    output_tokens: int

    def __str__(self) -> str:
        return (
            f"{self.text_calls} text calls ({self.repairs} repairs) and {self.image_calls} image calls, "
            f"{self.lost_calls} failed or interrupted; "
            f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        )


@dataclass(frozen=True)
class Models:
    text: Endpoint | None = None
    image: Endpoint | None = None
    max_tokens: int = 8192
    temperature: float = 1.0
    image_size: str | None = None

    def frozen(self) -> dict[str, object]:
        """What decides the replies. A server may move between launches, so its address is left out."""
        return {
            "model": self.text.model if self.text else "",
            "image_model": self.image.model if self.image else "",
            "temperature": self.temperature,
            "image_size": self.image_size or "",
        }


class Ledger:
    def __init__(
        self, folder: Path, models: Models, budget: int | None, report: Callable[[str], None]
    ) -> None:
        self.folder, self.models, self.budget, self.report = folder, models, budget, report
        self.sent = 0
        """Calls made by this launch."""
        # The client's own retries and cache would hide calls, and hand one repetition another's reply.
        endpoints: dict[Medium, Endpoint | None] = {"text": models.text, "image": models.image}
        self._clients = {m: Client(replace(e, retries=0, cache=None)) for m, e in endpoints.items() if e}
        found = find_files(folder, (".json",)) if folder.is_dir() else []
        self._calls = {path.stem: read_record(Call, path) for path in found}

    def account(self) -> Account:
        calls = self._calls.values()
        return Account(
            text_calls=sum(call.requests for call in calls if call.medium == "text"),
            image_calls=sum(call.requests for call in calls if call.medium == "image"),
            repairs=sum(call.repair and not call.lost for call in calls),
            lost_calls=sum(call.lost for call in calls),
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
        )

    def chat(self, key: str, parts: Sequence[str | Image.Image], system: str, repair: bool) -> Call:
        def send(client: Client, name: str) -> Call:
            reply = client.chat(Chat(parts, system, self.models.max_tokens, self.models.temperature))
            return Call(medium="text", problem=reply.problem or "", detail=reply.detail, reply=reply.text)

        return self._once(key, Call(medium="text", repair=repair), send)[1]

    def draw(self, key: str, prompt: str) -> tuple[Path, Call]:
        def send(client: Client, name: str) -> Call:
            picture = client.draw(prompt, self.models.image_size)
            write_bytes(self.folder / f"{name}.image", picture.content)
            return Call(medium="image", problem=picture.problem or "", detail=picture.detail)

        name, call = self._once(key, Call(medium="image"), send)
        return self.folder / f"{name}.image", call

    def _once(self, key: str, intent: Call, send: Callable[[Client, str], Call]) -> tuple[str, Call]:
        pauses, number = list(RETRY_PAUSES), 0
        while True:
            number += 1
            name = f"{key}.{number}"
            call = self._calls.get(name)
            if call is None:
                call = self._pay(name, intent, send)
                if call.lost and not pauses:
                    raise UserError(f"{key}: the server keeps failing ({call.detail}). Run again to resume.")
                if call.lost:
                    time.sleep(pauses.pop(0))
            if not call.lost:
                return name, call

    def _pay(self, name: str, intent: Call, send: Callable[[Client, str], Call]) -> Call:
        account = self.account()
        if self.budget is not None and account.text_calls + account.image_calls >= self.budget:
            raise UserError(
                f"the budget of {self.budget} calls is spent: {account}. "
                "Run again with a larger --budget to resume."
            )
        self.report(name)
        client, path = self._clients[intent.medium], self.folder / f"{name}.json"
        before = replace(client.usage)
        write_record(path, intent)
        try:
            call = send(client, name)
        except UserError:  # A wrong key, model or address: nothing was generated.
            path.unlink()
            raise
        cost = {
            "repair": intent.repair,
            "requests": max(1, client.usage.calls - before.calls),
            "input_tokens": client.usage.prompt_tokens - before.prompt_tokens,
            "output_tokens": client.usage.completion_tokens - before.completion_tokens,
        }
        self._calls[name] = call.model_copy(update=cost)
        write_record(path, self._calls[name])
        self.sent += 1
        return self._calls[name]
