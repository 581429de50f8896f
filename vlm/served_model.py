"""A served model behind the same interface as a local one."""

from collections.abc import Collection, Sequence
from pathlib import Path

from PIL import Image

from ..tasks.config import PromptConfig
from .checkpoint import read_checkpoint
from .config import ModelConfig
from .interface import GREEDY, Query, Sampling
from .served import Chat, Client, Endpoint, Reply
from .view import View

DEFAULT_VIEW = View("normalized", max_pixels=1600 * 1200)


class NoAnswer(str):
    """An empty answer, which no parser accepts, and the reason why the server gave no other."""

    reason: str

    def __new__(cls, reason: str) -> "NoAnswer":
        answer = super().__new__(cls)
        answer.reason = reason
        return answer


class ServedModel:
    """It cannot constrain decoding or switch adapters; serve a merged export to use one."""

    adapters: Collection[str] = ()

    def __init__(self, endpoint: Endpoint, view: View = DEFAULT_VIEW) -> None:
        self.client = Client(endpoint)
        self.view = view

    def answer(
        self,
        image: Image.Image | None,
        queries: Sequence[Query],
        sampling: Sampling = GREEDY,
        adapter: str | None = None,
    ) -> list[list[str]]:
        shown = [image.resize(self.view.resized(image.size), Image.Resampling.BICUBIC)] if image else []
        chats = [
            Chat(
                [*shown, query.prompt.text],
                max_tokens=query.max_new_tokens,
                temperature=sampling.temperature,
                top_p=sampling.top_p if sampling.temperature else None,
                sample=sampling.seed * sampling.count + draw,
            )
            for query in queries
            for draw in range(sampling.count)
        ]
        answers = [_answer(reply) for reply in self.client.chat_all(chats)]
        return [answers[start : start + sampling.count] for start in range(0, len(answers), sampling.count)]


def open_served(endpoint: Endpoint) -> tuple[ServedModel, PromptConfig | None]:
    """A server that was started on a folder of ours goes by its path, and the folder says how to ask it."""
    if not (Path(endpoint.model) / "config.json").is_file():
        return ServedModel(endpoint), None
    checkpoint = read_checkpoint(ModelConfig(endpoint.model))
    return ServedModel(endpoint, checkpoint.view), checkpoint.prompts


def _answer(reply: Reply) -> str:
    # The start of a cut-off list is a valid list, so its text must not reach a parser.
    return NoAnswer(f"{reply.problem} ({reply.detail})") if reply.problem else reply.text
