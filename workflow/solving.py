"""From a picture, a document or a corrected graph to its transfer functions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.diagram import Diagram, Question
from ..data.images import ImageSource
from ..data.labels import is_graph_file, read_diagram
from ..runtime.errors import UserError
from .agents import Result, Workflow
from .answer_log import AnswerLog
from .api import cached_workflow
from .batch import recognize_all
from .options import Options
from .sources import find_sources

if TYPE_CHECKING:
    from ..analysis.transfer import TransferFunction


def solve(
    source: ImageSource | Diagram,
    input: str | None = None,
    output: str | None = None,
    gains: Mapping[str, str | float] | None = None,
    *,
    trust: bool = False,
    page: int | None = None,
    **options: Any,
) -> list["TransferFunction"]:
    """The transfer function for each pair of ports, or an `Unsolvable` that names what is in the way.

    `source` is a picture, a document with one diagram, a graph file or a `Diagram`. `gains` give a
    component a gain, or a symbol a value. With `trust`, doubtful readings are taken as read. `options` are
    the fields of `Options`.
    """
    from ..analysis.transfer import transfer_functions  # SymPy is slow to import

    chosen = Options(**options)
    if isinstance(source, Diagram):
        diagram = source
    elif not isinstance(source, str | PathLike):
        diagram = cached_workflow(chosen, False).run(source).diagram
    else:
        diagram = read_one(Path(source), page, cached_workflow(chosen, False), chosen).diagram
    return transfer_functions(diagram, input, output, gains, trust)


def read_one(
    path: Path, page: int | None, workflow: Workflow, options: Options, questions: Sequence[Question] = ()
) -> Result:
    """The only diagram of a graph file, a picture, or a document or its `page`, with the answers."""
    if is_graph_file(path):
        log = AnswerLog()
        diagram = replace(read_diagram(path), questions=tuple(questions))
        if questions and workflow.knowledge:
            diagram = replace(diagram, questions=tuple(workflow.knowledge.answer(None, diagram, log)))
        return Result(diagram, tuple(log.problems), log.asked)
    if path.is_dir():
        raise UserError(f"{path}: is a folder; name one file")
    inputs = find_sources([path], pages={page} if page else None)
    if inputs.skipped:
        raise UserError(inputs.skipped[0])
    found = []
    for outcome in recognize_all(
        workflow, options, [replace(s, questions=tuple(questions)) for s in inputs.sources]
    ):
        if outcome.error:
            raise UserError(outcome.error)
        found += [(outcome.source, figure.result) for figure in outcome.found]
        if len(found) > 1:
            advice = "choose one with --page, or " if found[0][0].page != found[1][0].page else ""
            raise UserError(
                f"{path}: holds several diagrams; {advice}`recognize --out DIR` writes a file for each"
            )
    if not found:
        raise UserError(f"{path}: no diagram was found")
    return found[0][1]
