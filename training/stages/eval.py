"""The `eval` stage: run the workflow on a split with each phase's model, and score it."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from ...data.diagram import Component
from ...data.images import load_image
from ...data.native import write_native
from ...data.order import has_placeholder_names
from ...data.splits import Example, name_some, unwired_names
from ...eval.report import write_report
from ...eval.score import Scores, score_image
from ...eval.submission import Claims, Submission
from ...runtime import ranks
from ...runtime.atomic import write_json, write_text
from ...runtime.parallel import map_in_threads
from ...runtime.progress import counted, map_with_progress
from ...runtime.runs import PHASES, RunFolder
from ...runtime.versions import write_versioned
from ...vlm.config import ModelConfig
from ...workflow.agents import Result, Workflow
from ...workflow.answer_log import AnswerLog
from ...workflow.build import build_workflow, open_workflow
from ...workflow.options import Options
from ...workflow.perception import DetectorPerception, OcrNamer
from ..config.run import Config, EvalConfig
from ..names import named
from ..sources import Sources
from ..tables import RESULT_FILE, table_rows
from .base import identify_model, phase_model
from .stage import Settings, Stage, StageContext, section

logger = logging.getLogger(__name__)

Given = Sequence[Component] | None


def run(context: StageContext) -> None:
    config = context.config.eval
    examples = context.sources.evaluation()
    unwired = unwired_names({example.name: example.diagram for example in examples})
    if unwired and ranks.is_main():
        logger.warning("Labels that are not wired are scored as unconnected: %s", name_some(unwired))
    given = _shared_components(context, examples)
    rows = {}
    for name, open_it in _contenders(context).items():
        kept = context.out / name / RESULT_FILE
        if config.base_url or not ranks.on_main(kept.exists):
            results = _read_all(open_it(), examples, given, config, name)
            ranks.on_main(partial(_score, results, examples, config, kept.parent))
        rows[name] = json.loads(ranks.on_main(kept.read_bytes))
    ranks.on_main(lambda: _publish(context, rows))


def settings(config: Config, sources: Sources) -> Settings:
    shaping = section(config, "eval", "concurrency", "key_variable", "main")
    shaping["data"] = sources.describe_held_out(sources.real_eval)
    return shaping | ({"weights": identify_model(config.eval.model)} if config.eval.model else {})


def uses(config: Config) -> list[str]:
    chosen = config.eval
    own_models = not chosen.model and chosen.mode != "tracer"
    return [
        *((chosen.phases or ("base", *PHASES)) if own_models else ()),
        *(["detector"] if chosen.boxes == "detected" and chosen.mode != "end_to_end" else []),
        *(["tracer"] if chosen.mode in ("tracer", "hybrid") else []),
    ]


def needs(config: Config) -> list[str]:
    """A run that has a base model keeps it, so that `eval run.dir=DIR` needs none of its overrides."""
    return ["base"] if "base" in uses(config) and not RunFolder(config.run.dir).finished("base") else []


def _contenders(context: StageContext) -> dict[str, Callable[[], Workflow]]:
    """A workflow for each row of the table, to be loaded one at a time."""
    config, tracer = context.config.eval, _weights(context, "tracer")
    reasoner = "vlm" if config.mode == "workflow" else config.mode
    if config.model or config.mode == "tracer":
        options = Options(
            config.model,
            config.base_url,
            reasoner,
            tracer=tracer,
            key_variable=config.key_variable,
            concurrency=config.concurrency,
        )
        return {"model" if config.model else "tracer": partial(open_workflow, options, questions=True)}

    def open_phase(phase: str) -> Workflow:
        from ...vlm.local import LocalModel

        # A model is loaded and prompted as it was trained, whatever this command's overrides say.
        record = RunFolder(context.config.run.dir).record(phase)
        assert record
        model = LocalModel(phase_model(ModelConfig(**record.config["model"]), phase, context.inputs[phase]))
        return build_workflow(model, reasoner, tracer=tracer, **record.config["prompts"])

    phases = [phase for phase in ("base", *PHASES) if phase in context.inputs]
    return {phase: partial(open_phase, phase) for phase in phases}


def _weights(context: StageContext, stage: str) -> Path | None:
    """The run's own, or None for the shipped ones."""
    return context.inputs[stage] / f"{stage}.onnx" if stage in context.inputs else None


def _shared_components(context: StageContext, examples: Sequence[Example]) -> Sequence[Given]:
    """One set of boxes for all phases. Names are read only where a question or a label needs them."""
    config = context.config.eval
    if config.mode == "end_to_end":
        return [None] * len(examples)
    perception = DetectorPerception(_weights(context, "detector"))

    def components(example: Example) -> Given:
        diagram = example.diagram
        if config.boxes == "labelled":
            return (named(example).diagram if diagram.questions else diagram).components
        perception.namer = OcrNamer() if diagram.questions or not has_placeholder_names(diagram) else None
        return perception.perceive(load_image(example.image), AnswerLog()).components

    return map_with_progress(components, examples, "boxes")


def _read_all(
    workflow: Workflow, examples: Sequence[Example], given: Sequence[Given], config: EvalConfig, label: str
) -> list[Result]:
    def read(index: int) -> Result:
        image = load_image(examples[index].image)
        shown = Image.new("RGB", image.size, "white") if config.blank else image
        return workflow.run(shown, examples[index].diagram.questions, given[index])

    indices = range(len(examples))
    if not config.base_url or ranks.world_size() > 1:
        return map_with_progress(read, indices, label)
    return list(counted(map_in_threads(read, indices, config.concurrency), label, len(indices)))


def _score(results: Sequence[Result], examples: Sequence[Example], config: EvalConfig, out: Path) -> None:
    by_name = {example.name: result for example, result in zip(examples, results, strict=True)}
    for name, result in by_name.items():
        write_native(out / "predictions" / f"{name}.json", result.diagram)
    problems = [{"diagram": name, **asdict(p)} for name, result in by_name.items() for p in result.problems]
    write_text(
        out / "problems.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in problems)
    )
    labels = {example.name: Submission.from_diagram(example.diagram) for example in examples}
    scores = Scores(
        {name: score_image(labels[name], _submission(result)) for name, result in by_name.items()}
    )
    write_report(out, scores, {example.name: example.image for example in examples})
    summary = scores.summary()
    if config.boxes == "labelled" and config.mode != "end_to_end":
        summary["name_accuracy"] = None  # The names were given too.
    asked = sum(result.asked for result in results)
    write_json(out / RESULT_FILE, {"scores": summary, "asked": asked, "unusable": len(problems)})


def _submission(result: Result) -> Submission:
    """A component with no usable answer gets ports that no label has, or it would score as a sink."""
    sheet, components = Submission.from_diagram(result.diagram), result.diagram.components
    ports = (
        Claims((-1, -1), (i,), ()) if components[i].unanswered else own for i, own in enumerate(sheet.ports)
    )
    return replace(sheet, ports=tuple(ports))


def _publish(context: StageContext, rows: dict[str, dict[str, Any]]) -> None:
    config = context.config
    result = {
        "split": config.eval.split
        or (config.data.val_split if context.sources.real_val else "synthetic val"),
        "boxes": "the model's own" if config.eval.mode == "end_to_end" else config.eval.boxes,
        "mode": config.eval.mode,
        "blank": config.eval.blank,
        "model": config.eval.model,
        "rows": rows,
    }
    write_versioned(context.out / RESULT_FILE, result)
    if config.eval.main:
        write_json(config.run.dir / "scores.json", {name: row["scores"] for name, row in rows.items()})
    context.tracker.table("scores", table_rows([result]))
    for name, row in rows.items():
        numbers = {key: value for key, value in row["scores"].items() if isinstance(value, float)}
        context.tracker.log({f"{name}/{key}": value for key, value in numbers.items()})


STAGE = Stage(
    run,
    settings,
    needs,
    uses,
    # A server's failed calls deserve another try, and its other replies are cached.
    repeats=lambda config: bool(config.eval.base_url),
    ranked=lambda _: True,
    trains=False,
)
