"""Choosing the agents: from a loaded model, or from what a user typed."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from ..runtime.errors import UserError
from ..runtime.runs import TrainedRun, is_run, open_run
from ..tasks.config import PromptConfig
from ..vlm.config import ModelConfig
from ..vlm.interface import Model
from .agents import Reasoning, Workflow
from .knowledge import ExactKnowledge, VlmKnowledge
from .options import Names, Options, Reasoner
from .perception import BuiltInReading, DetectorPerception, EndToEndPerception, VlmNamer
from .reasoning import HybridReasoning, OnePassReasoning, TracerReasoning, VlmReasoning


def build_workflow(
    model: Model | None = None,
    reasoner: Reasoner = "tracer",
    *,
    names: Names = "ocr",
    votes: int = 1,
    max_new_tokens: int = 1024,
    detector: Path | None = None,
    tracer: Path | None = None,
    threads: int | None = None,
    concurrency: int = 1,
    **prompt_settings: Any,
) -> Workflow:
    """The detector and the tracer load when they are first needed.

    `max_new_tokens` bounds QA's reasoning, and `prompt_settings` are the fields of `PromptConfig`.
    """
    prompts = PromptConfig(**prompt_settings)
    tracing = TracerReasoning(tracer, threads)
    perception = DetectorPerception(detector, None, threads)
    reading = None if names == "none" else BuiltInReading(tracing, names=names == "ocr")
    only_tracing = None if reading else tracing  # Reading traces the wires itself.
    if model is None:
        if reasoner != "tracer" or names == "vlm":
            choice = "--names vlm" if names == "vlm" else f"--reasoner {reasoner}"
            raise UserError(f"{choice} needs a vision-language model; name one with --model")
        return Workflow(perception, only_tracing, ExactKnowledge(), reading=reading)
    knowledge = VlmKnowledge(model, votes, prompts.graph, prompts.reason, max_new_tokens, prompts.pointers)
    if reasoner == "end_to_end":
        return Workflow(EndToEndPerception(model), None, knowledge, model)
    if names == "vlm":
        perception.namer = VlmNamer(model, concurrency)
    asking = VlmReasoning(model, prompts, tracing)
    reasoners: dict[Reasoner, Reasoning | None] = {
        "tracer": only_tracing,
        "vlm": asking,
        "hybrid": HybridReasoning(asking),
        "one_pass": OnePassReasoning(model, prompts.marks),
    }
    return Workflow(perception, reasoners[reasoner], knowledge, model, reading)


def open_workflow(options: Options, *, questions: bool = False) -> Workflow:
    """Loads the model. `questions` says whether there will be any."""
    run = open_run(Path(options.model)) if options.model and is_run(Path(options.model)) else None
    trained = run or TrainedRun(None, None, None, {"marks": True})
    name = run.model if run else options.model
    other_work = questions or options.names == "vlm"
    reasoner = options.reasoner or ("vlm" if name and (run or not other_work) else "tracer")
    detector = _weights(options.detector or trained.detector, "detector")
    tracer = _weights(options.tracer or trained.tracer, "tracer")
    needed = name and (other_work or reasoner != "tracer")
    model, stored = _load(str(name), options) if needed else (None, None)
    prompts = asdict(stored) if stored else trained.prompts
    flags = {field.name: getattr(options, field.name, None) for field in fields(PromptConfig)}
    return build_workflow(
        model,
        reasoner,
        names=options.names,
        votes=options.votes,
        detector=detector,
        tracer=tracer,
        threads=options.threads,
        concurrency=options.concurrency if options.base_url else 1,
        **prompts | {name: value for name, value in flags.items() if value is not None},
    )


def _weights(source: str | Path | None, stage: str) -> Path | None:
    if source is None or source == "shipped":
        return None
    path = Path(source)
    weights = getattr(open_run(path), stage) if is_run(path) else path
    if weights is None or not weights.is_file():
        raise UserError(f"{path}: neither an ONNX file nor a run that has trained a {stage}")
    return weights


def _load(name: str, options: Options) -> tuple[Model, PromptConfig | None]:
    """The model, and how its folder says to ask it. The imports are late, as they are slow or need torch."""
    if not options.base_url:
        from ..vlm.local import LocalModel

        model = LocalModel(ModelConfig(name))
        return model, model.backbone.checkpoint.prompts

    from ..vlm.served import Endpoint
    from ..vlm.served_model import open_served

    cache = "default" if options.cache else None
    return open_served(
        Endpoint(name, options.base_url, options.key_variable, options.concurrency, cache=cache)
    )
