"""The `eval` stage: run the workflow on a split with each phase's model, and score it beside its controls."""

import gc
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from ...data.diagram import Component, Diagram
from ...data.images import load_image
from ...data.order import has_placeholder_names, in_row_major_order
from ...data.splits import Example, name_some, unwired_names
from ...eval.layout_rules import RULES, wired_by
from ...runtime import ranks
from ...runtime.atomic import write_json
from ...runtime.parallel import map_in_threads
from ...runtime.progress import counted, map_with_progress
from ...runtime.runs import PHASES, SCORES_FILE, RunFolder, best_phase
from ...runtime.versions import write_versioned
from ...vlm.config import ModelConfig
from ...workflow.agents import Result, Workflow
from ...workflow.answer_log import AnswerLog
from ...workflow.build import build_workflow, open_workflow
from ...workflow.options import Options
from ...workflow.perception import DetectorPerception, OcrNamer
from ..config.run import Config, EvalConfig
from ..names import named
from ..results.curves import draw_summary
from ..results.rows import ROW_FILE, Row, compared, scored_row, write_row
from ..results.tables import RESULT_FILE, table_rows
from ..sources import Sources
from .base import identify_model, phase_model
from .stage import Settings, Stage, StageContext, section

logger = logging.getLogger(__name__)

Given = Sequence[Component] | None
"""A diagram's components, or None if the model has to find them itself."""


def run(context: StageContext) -> None:
    config = context.config.eval
    examples = context.sources.evaluation()
    unwired = unwired_names({example.name: example.diagram for example in examples})
    if unwired and ranks.is_main():
        logger.warning("Labels that are not wired are scored as unconnected: %s", name_some(unwired))
    given = _shared_components(context, examples)

    def row(name: str, open_it: Callable[[], Workflow], blank: bool = config.blank) -> Row:
        folder = context.out / name
        if config.base_url or not ranks.on_main((folder / ROW_FILE).exists):
            results = _read_all(open_it(), examples, given, replace(config, blank=blank), name)
            gc.collect()  # A model refers to itself, and would stay in memory while the next one loads.
            ranks.on_main(lambda: write_row(folder, results, examples, _names_given(config)))
        return json.loads(ranks.on_main((folder / ROW_FILE).read_bytes))

    contenders = _contenders(context)
    rows = {name: row(name, open_it) for name, open_it in contenders.items()}
    best = best_phase({name: own["scores"] for name, own in rows.items()})
    if best and config.main and not config.blank:
        if _trained_with(context, best)["prompts"].get("candidates"):
            # The tracer still sees the picture, so this row shows what the model adds to copying it.
            rows["blank"] = row("blank", partial(_open_phase, context, best, blind=True))
            rows["tracer"] = row("tracer", partial(build_workflow, names="none"))
        else:
            rows["blank"] = row("blank", contenders[best], blank=True)
        if config.mode != "end_to_end":
            rows["rule"] = _best_rule(examples, given)
    ranks.on_main(lambda: _publish(context, compared(rows, best), best))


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
    config = context.config.eval
    if not config.model and config.mode != "tracer":
        phases = [phase for phase in ("base", *PHASES) if phase in context.inputs]
        return {phase: partial(_open_phase, context, phase) for phase in phases}
    options = Options(
        config.model,
        config.base_url,
        "vlm" if config.mode == "workflow" else config.mode,
        tracer=_weights(context, "tracer"),
        key_variable=config.key_variable,
        concurrency=config.concurrency,
    )
    return {"model" if config.model else "tracer": partial(open_workflow, options, questions=True)}


def _open_phase(context: StageContext, phase: str, blind: bool = False) -> Workflow:
    """A model is loaded and prompted as it was trained, whatever this command's overrides say."""
    from ...vlm.local import LocalModel

    trained = _trained_with(context, phase)
    model = LocalModel(phase_model(ModelConfig(**trained["model"]), phase, context.inputs[phase]), blind)
    mode = context.config.eval.mode
    reasoner = "vlm" if mode == "workflow" else mode
    return build_workflow(model, reasoner, tracer=_weights(context, "tracer"), **trained["prompts"])


def _trained_with(context: StageContext, phase: str) -> dict[str, Any]:
    record = RunFolder(context.config.run.dir).record(phase)
    assert record
    return record.config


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
    model: Any = workflow.model
    if not config.base_url:
        return (model.map if model else map_with_progress)(read, indices, label)
    if ranks.world_size() > 1:
        results = map_with_progress(read, indices, label)
    else:
        results = list(counted(map_in_threads(read, indices, config.concurrency), label, len(indices)))
    if model:
        model.client.check_scorable()
    return results


def _names_given(config: EvalConfig) -> bool:
    return config.boxes == "labelled" and config.mode != "end_to_end"


def _best_rule(examples: Sequence[Example], given: Sequence[Given]) -> Row:
    """Chosen on the very diagrams that are scored, which can only flatter it."""
    diagrams = [in_row_major_order(Diagram(tuple(components or ()))) for components in given]
    rows: list[Row] = [
        scored_row([Result(wired_by(rule, diagram)) for diagram in diagrams], examples)[0] | {"rule": name}
        for name, rule in RULES.items()
    ]
    return max(rows, key=lambda row: row["scores"]["S3"] or 0)


def _publish(context: StageContext, rows: dict[str, Row], best: str | None) -> None:
    config = context.config
    validation = config.data.val_split if context.sources.real_val else "synthetic val"
    result = {
        "split": config.eval.split or validation,
        "boxes": "the model's own" if config.eval.mode == "end_to_end" else config.eval.boxes,
        "mode": config.eval.mode,
        "blank": config.eval.blank,
        "model": config.eval.model,
        "best": best,
        "rows": rows,
    }
    write_versioned(context.out / RESULT_FILE, result)
    if config.eval.main:
        of_models = rows.keys() - {"rule", "tracer"} if best else rows.keys()
        scores = {name: row["scores"] for name, row in rows.items() if name in of_models}
        write_json(config.run.dir / SCORES_FILE, scores)
        draw_summary(config.run.dir, result)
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
