"""`diagramnet amsbench`: ask a model AMSBench's questions through the workflow, and score it."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.errors import UserError
from .workflow_flags import add_workflow_flags, report_usage, workflow_options

if TYPE_CHECKING:
    from ..eval.amsbench import Case
    from ..workflow import Workflow


def main(argv: list[str]) -> int:
    arguments = _parse(argv)

    from ..eval.amsbench import TASKS, read_cases, sample_cases, score_cases
    from ..runtime.progress import progress
    from ..workflow import open_workflow

    tasks = {
        task: read_cases(path, arguments.images, task != "tqa")
        for task in TASKS
        if (path := getattr(arguments, task))
    }
    if not tasks:
        raise UserError("name a file with --identification, --judgement or --tqa")
    if not arguments.model:
        raise UserError("the questions need a vision-language model; name one with --model")
    workflow, scores = open_workflow(workflow_options(arguments), questions=True), {}
    for task, cases in tasks.items():
        asked = cases if arguments.all else sample_cases(cases)
        if not arguments.all and len(asked) < 30:
            print(
                f"{TASKS[task]}: the file fills only {len(asked)} of the paper's 21 + 6 + 3 cases",
                file=sys.stderr,
            )
        scores[task] = score_cases(asked, [_answer(workflow, case) for case in progress(asked, TASKS[task])])
    report_usage(workflow)
    client = getattr(workflow.model, "client", None)
    if client:
        client.check_scorable()
    print(
        json.dumps(scores) if arguments.json else _table({TASKS[task]: row for task, row in scores.items()})
    )
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet amsbench",
        description="Score a model on AMSBench: 30 cases a task, 7:2:1 from easy to hard, with seed 324964.",
    )
    add = parser.add_argument
    add("--identification", type=Path, metavar="FILE", help="the Connection Identification questions")
    add("--judgement", type=Path, metavar="FILE", help="the Connection Judgement questions")
    add("--tqa", type=Path, metavar="FILE", help="the Textual QA questions, or any question file")
    add("--images", type=Path, metavar="DIR", help="where image paths start (default: beside each file)")
    add("--all", action="store_true", help="ask every question, not the paper's sample")
    add("--json", action="store_true", help="print one JSON object")
    add_workflow_flags(parser)
    return parser.parse_args(argv)


def _answer(workflow: "Workflow", case: "Case") -> str:
    from dataclasses import replace

    from ..data.diagram import Diagram
    from ..workflow.answer_log import AnswerLog

    question = replace(case.question, answer="", reasoning="")
    if case.image:
        return workflow.run(case.image, [question]).diagram.questions[0].answer
    assert workflow.knowledge
    return workflow.knowledge.answer(None, Diagram(questions=(question,)), AnswerLog())[0].answer


def _table(scores: dict[str, dict[str, Any]]) -> str:
    lines = [f"{'Task':<27}{'Cases':>6}{'Accuracy':>10}{'Chance':>8}{'Unanswered':>12}  By level"]
    for title, row in scores.items():
        levels = ", ".join(f"{level} {n['right']}/{n['cases']}" for level, n in row["levels"].items())
        figures = f"{row['cases']:>6}{row['accuracy']:>10.3f}{row['chance']:>8.3f}{row['unanswered']:>12}"
        lines.append(f"{title:<27}{figures}  {levels or '-'}")
    return "\n".join(lines)
