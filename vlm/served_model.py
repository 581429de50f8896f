"""A served model behind the same interface as a local one."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from PIL import Image

from ..runtime.errors import UserError
from ..tasks.config import PromptConfig
from ..tasks.prompts import TASKS
from .chat import ListedModel
from .checkpoint import ADAPTERS, MANIFEST, Checkpoint, read_checkpoint
from .config import ModelConfig
from .families import FAMILIES, Family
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
    """It cannot constrain decoding."""

    def __init__(
        self,
        endpoint: Endpoint,
        view: View = DEFAULT_VIEW,
        adapters: Mapping[str, str] | None = None,
        has_own_sampling: bool = False,
    ) -> None:
        """`adapters` holds the server's name for each task's. With `has_own_sampling`, the server would
        fill in the checkpoint's repetition penalty and top-k, so ours are sent."""
        self.client = Client(endpoint)
        self.view = view
        self.adapters = dict(adapters or {})
        self.has_own_sampling = has_own_sampling

    def answer(
        self,
        image: Image.Image | None,
        queries: Sequence[Query],
        sampling: Sampling = GREEDY,
        adapter: str | None = None,
    ) -> list[list[str]]:
        if any(query.prompt.pointers for query in queries):
            raise UserError(
                "this model was trained with prompts.pointers, whose positions no server can give it: "
                "leave out --base-url to run it here"
            )
        shown = [image.resize(self.view.resized(image.size), Image.Resampling.BICUBIC)] if image else []
        chats = [
            Chat(
                [*shown, query.prompt.text],
                max_tokens=query.max_new_tokens,
                temperature=sampling.temperature,
                top_p=sampling.top_p if sampling.temperature else None,
                sample=sampling.seed * sampling.count + draw,
                whole=True,
                extra=_without_checkpoints_defaults(sampling) if self.has_own_sampling else {},
                model=self.adapters.get(adapter or ""),
            )
            for query in queries
            for draw in range(sampling.count)
        ]
        answers = [_answer(reply) for reply in self.client.chat_all(chats)]
        return [answers[start : start + sampling.count] for start in range(0, len(answers), sampling.count)]


def open_served(endpoint: Endpoint) -> tuple[ServedModel, PromptConfig | None]:
    """The model and how to ask it: as its folder says, if that is here, or else as its family is asked."""
    listed = Client(endpoint).list_models()
    endpoint = replace(endpoint, revision=_revision(endpoint.model, listed))
    if _is_model_folder(endpoint.model):
        checkpoint = read_checkpoint(ModelConfig(endpoint.model))
        if checkpoint.adapters:
            endpoint = replace(endpoint, model=_base_name(checkpoint, listed, endpoint))
        return _as_trained(endpoint, checkpoint, listed)

    adapters = _adapters(endpoint.model, listed)
    own = [model for model in listed if model.name == endpoint.model]
    parents = [model for model in listed if model.name in {entry.parent for entry in own}]
    sources = [name for model in (*own, *parents) for name in (model.root, model.name)]
    # An adapter of ours lies in MODEL_FOLDER/adapters/TASK.
    places = [Path(model.root).parent for model in listed if model.name in adapters.values()]
    homes = [str(place.parent) for place in places if place.name == ADAPTERS]
    if folder := next((name for name in (*homes, *sources) if _is_model_folder(name)), None):
        return _as_trained(endpoint, read_checkpoint(ModelConfig(folder)), listed)

    family = _family_named_in([*sources, endpoint.model])
    # A server resizes pictures by itself, so a family's sizes matter only with its own way to write boxes.
    view = family.view if family and family.view.box_format != DEFAULT_VIEW.box_format else DEFAULT_VIEW
    return ServedModel(endpoint, view, adapters, has_own_sampling=bool(family or adapters)), None


def _as_trained(
    endpoint: Endpoint, checkpoint: Checkpoint, listed: Sequence[ListedModel]
) -> tuple[ServedModel, PromptConfig | None]:
    adapters = _adapters(endpoint.model, listed)
    return ServedModel(endpoint, checkpoint.view, adapters, has_own_sampling=True), checkpoint.prompts


def _revision(name: str, listed: Sequence[ListedModel]) -> str:
    """Where the server has its weights from, and when those that lie on this machine were written."""
    roots = sorted({model.root for model in listed if model.root and model.root != model.name})
    folders = [Path(place) for place in (name, *roots) if os.path.isdir(place)]  # noqa: PTH112
    weights = sorted(file for folder in folders for file in folder.glob("*.safetensors") if file.exists())
    return "".join(f"\n{mark}" for mark in (*roots, *(file.stat().st_mtime_ns for file in weights)))


def _is_model_folder(name: str) -> bool:
    # Unlike pathlib's, this test is false for a name that is too long, or for someone else's folder.
    files = [Path(name, "config.json"), Path(name, MANIFEST)]
    return bool(name) and any(map(os.path.isfile, files))


def _family_named_in(names: Sequence[str]) -> Family | None:
    """`Qwen/Qwen2.5-VL-3B-Instruct` and Ollama's `qwen2.5vl:3b` are both Qwen2.5-VL."""

    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    families = FAMILIES.values()
    return next((f for name in names for f in families if plain(f.name) in plain(name)), None)


def _adapters(base: str, listed: Sequence[ListedModel]) -> dict[str, str]:
    """Those of `base` that are called after a task, like `qa` or `pll-qa`, or come from a task's folder."""
    roots = {model.root for model in listed if model.name == base and model.root}
    aliases = {base, *roots, *(model.name for model in listed if model.root in roots)}
    adapters: dict[str, str] = {}
    for model in listed:
        *stem, ending = re.split(r"[-_:/.](?=[a-z]+$)", model.name.lower())
        task = ending if ending in TASKS else PurePosixPath(model.root).name
        # Without a parent, only the name can tell an adapter from another model of the server.
        belongs = model.parent in aliases if model.parent else ending == task and stem in ([], [base.lower()])
        if task not in TASKS or not belongs or model.name in aliases:
            continue
        if adapters.setdefault(task, model.name) != model.name:
            raise UserError(f"the server has two adapters for {task}: {adapters[task]} and {model.name}")
    return adapters


def _base_name(checkpoint: Checkpoint, listed: Sequence[ListedModel], endpoint: Endpoint) -> str:
    """What the server calls the model to which it has added the checkpoint's adapters."""
    needed = checkpoint.adapters.keys() & {"connection", "qa"}
    weights = Path(checkpoint.weights).parts
    for model in listed:
        # The server may have been started from another folder, with a relative path.
        paths = [Path(name).parts for name in (model.name, model.root) if name]
        is_base = any(weights[-len(path) :] == path for path in paths)
        if is_base and needed <= _adapters(model.name, listed).keys():
            return model.name
    modules = " ".join(f"{task}={folder}" for task, folder in checkpoint.adapters.items())
    raise UserError(
        f"{endpoint.base_url} does not serve {checkpoint.weights} with the adapters of {endpoint.model}; "
        f"for vLLM, add --enable-lora --lora-modules {modules}"
    )


def _without_checkpoints_defaults(sampling: Sampling) -> dict[str, float]:
    """Qwen's penalty works against the repeated commas and digits of a list, and its top-k is 1."""
    # `transformers serve` takes its repetition penalty from `frequency_penalty`.
    penalties = {"repetition_penalty": 1.0, "frequency_penalty": 0.0}
    return penalties | ({"top_k": -1} if sampling.temperature else {})


def _answer(reply: Reply) -> str:
    # The start of a cut-off list is a valid list, so its text must not reach a parser.
    return NoAnswer(f"{reply.problem} ({reply.detail})") if reply.problem else reply.text
