"""The stages: what each builds on, and which settings shape its result."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..runtime.errors import UserError
from ..runtime.runs import PHASES, RunFolder
from . import runners
from .compose import plain
from .settings import SMALL_MODEL, Config
from .sources import Sources, fingerprint
from .verl.checks import check_verl
from .work import Work, base_view, model_source

Settings = dict[str, Any]

# They change how a result is computed or watched, and not the result.
_INCIDENTAL = {
    "log_steps",
    "gradient_checkpointing",
    "compile",
    "concurrency",
    "key_variable",
    "main",
    "workers",
    "export_merged",
}
# Settings that earlier runs lack. At these values they stay out of a key, so those runs still match.
_IMPLIED = {"neighbours": False}
_TAIL_BYTES = 1 << 20


@dataclass(frozen=True)
class Stage:
    run: Callable[[Work], None]
    settings: Callable[[Config, Sources], Settings]
    needs: Callable[[Config], Sequence[str]] = lambda _: ()
    """Stages that run first, even when this one is run alone."""
    uses: Callable[[Config], Sequence[str]] = lambda _: ()
    """Stages that it builds on if the run has them."""
    check: Callable[[Config, Sources], None] = lambda *_: None
    """Raises for what would stop the stage, before any stage has trained."""
    repeats: Callable[[Config], bool] = lambda _: False
    """Whether it has more to do in its folder even though nothing has changed."""
    ranked: bool = False
    """Every rank takes part. Otherwise rank 0 works alone."""
    trains: bool = True
    tracked: bool = True
    only_adds: bool = False
    """It replaces no file, so new settings need no permission."""


def _section(config: Config, name: str) -> Settings:
    stated = (item for item in plain(getattr(config, name)).items() if item not in _IMPLIED.items())
    return {name: {key: value for key, value in stated if key not in _INCIDENTAL}}


def _synth(config: Config, sources: Sources) -> Settings:
    counts = [config.data.synthetic, config.detector.synthetic, config.tracer.synthetic]
    return {"train": sources.describe([], max(counts)), "val": config.data.synthetic_val}


def _vision(name: str) -> Callable[[Config, Sources], Settings]:
    def settings(config: Config, sources: Sources) -> Settings:
        train = sources.describe(sources.real_train, sources.mixed_in(getattr(config, name).synthetic))
        return _section(config, name) | {"train": train, "val": sources.describe_held_out(sources.real_val)}

    return settings


def _samples(config: Config, sources: Sources) -> Settings:
    return _section(config, "prompts") | {
        "train": sources.describe(sources.real_train, config.data.synthetic),
        "questions": sources.describe_questions(),
        "per_diagram": config.data.per_diagram,
        "view": asdict(base_view(config.model)),
        "seed": config.seed,
    }


def _base(config: Config, _: Sources) -> Settings:
    model = config.model
    if model.name == SMALL_MODEL:
        return _section(config, "small") | {"dtype": model.dtype}
    return {"model": _identify(model.name), "view": asdict(base_view(model)), "dtype": model.dtype}


def _identify(name: str) -> str:
    """A hub id, or a digest of the ends of a folder's weight files, which tells checkpoints apart at once."""
    source = Path(model_source(name))

    def tail(path: Path) -> bytes:
        with path.open("rb") as file:
            file.seek(-min(_TAIL_BYTES, path.stat().st_size), os.SEEK_END)
            return file.read()

    weights = sorted(source.rglob("*.safetensors")) if source.is_dir() else []
    return fingerprint(map(tail, weights)) if weights else name


def _own(*names: str) -> Callable[[Config, Sources], Settings]:
    return lambda config, _: {key: value for name in names for key, value in _section(config, name).items()}


def _grpo(config: Config, sources: Sources) -> Settings:
    settings, verl = _own("grpo", "reward")(config, sources), config.verl
    if config.grpo.backend == "verl":
        settings["verl"] = {"batch_size": verl.batch_size, "overrides": verl.overrides}
    return settings


def _eval(config: Config, sources: Sources) -> Settings:
    settings = _section(config, "eval") | {"data": sources.describe_held_out(sources.real_eval)}
    return settings | ({"weights": _identify(config.eval.model)} if config.eval.model else {})


def _eval_uses(config: Config) -> list[str]:
    chosen = config.eval
    own_models = not chosen.model and chosen.mode != "tracer"
    return [
        *((chosen.phases or ("base", *PHASES)) if own_models else ()),
        *(["detector"] if chosen.boxes == "detected" and chosen.mode != "end_to_end" else []),
        *(["tracer"] if chosen.mode in ("tracer", "hybrid") else []),
    ]


def _eval_needs(config: Config) -> list[str]:
    """A run that has a base model keeps it, so that `eval run.dir=DIR` needs none of its overrides."""
    return ["base"] if "base" in _eval_uses(config) and not RunFolder(config.run.dir).finished("base") else []


def _check_detector(config: Config, _: Sources) -> None:
    weights = config.detector.weights
    if weights not in ("scratch", "shipped") and not Path(weights).is_file():
        raise UserError(f"detector.weights is {weights!r}, but must be scratch, shipped or a checkpoint file")


def _check_tracer(_: Config, sources: Sources) -> None:
    sources.check_wired("the tracer", "train only the detector", with_val=True)


def _check_samples(config: Config, sources: Sources) -> None:
    if config.data.per_diagram.get("connection") != 0:
        sources.check_wired("the model", "train only the detector, or set data.per_diagram.connection=0")


def _check_grpo(config: Config, _: Sources) -> None:
    if config.grpo.backend == "verl":
        check_verl(config)
    elif config.grpo.rollouts == "vllm" and find_spec("vllm") is None:
        raise UserError("grpo.rollouts=vllm needs vLLM, which is not installed")


def _check_lora(config: Config, sources: Sources) -> None:
    drawn = config.data.synthetic and config.synth.questions
    has_questions = drawn or sources.questions or any(item.diagram.questions for item in sources.real_train)
    if "qa" in config.lora.tasks and not has_questions:
        raise UserError("lora.tasks has qa, but there are no questions: set data.questions or data.synthetic")


def _lacks_export(config: Config) -> bool:
    return config.lora.export_merged and not (config.run.dir / "lora" / "merged").exists()


def _asks_a_server(config: Config) -> bool:
    """Its failed calls deserve another try, and its other replies are cached."""
    return bool(config.eval.base_url)


def _with_model(*more: str) -> Callable[[Config], Sequence[str]]:
    return lambda _: ("samples", "base", *more)


STAGES = {
    "synth": Stage(runners.run_synth, _synth, trains=False, tracked=False, only_adds=True),
    "detector": Stage(runners.run_detector, _vision("detector"), check=_check_detector),
    "tracer": Stage(runners.run_tracer, _vision("tracer"), check=_check_tracer),
    "samples": Stage(runners.run_samples, _samples, check=_check_samples, trains=False, tracked=False),
    "base": Stage(
        runners.run_base,
        _base,
        needs=lambda config: ["samples"] if config.model.name == SMALL_MODEL else [],
        trains=False,
        tracked=False,
    ),
    "sft": Stage(runners.run_sft, _own("sft"), _with_model(), ranked=True),
    "mine": Stage(runners.run_mine, _own("mine", "reward"), _with_model(), lambda _: ["sft"], ranked=True),
    "grpo": Stage(
        runners.run_grpo,
        _grpo,
        _with_model("mine"),
        lambda _: ["sft"],
        _check_grpo,
        ranked=True,
    ),
    "lora": Stage(
        runners.run_lora,
        _own("lora"),
        _with_model(),
        lambda _: ["sft", "grpo"],
        _check_lora,
        _lacks_export,
        ranked=True,
    ),
    "eval": Stage(
        runners.run_eval, _eval, _eval_needs, _eval_uses, repeats=_asks_a_server, ranked=True, trains=False
    ),
}
"""In running order."""
