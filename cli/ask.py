"""`diagramnet ask`: one question about one diagram."""

import argparse
import sys
from pathlib import Path

from ..runtime.errors import UserError
from .arguments import positive
from .workflow_flags import add_workflow_flags, report_usage, workflow_options


def main(argv: list[str]) -> int:
    """0 with the bare answer on stdout, or 1 with nothing there."""
    parser = argparse.ArgumentParser(
        prog="diagramnet ask",
        description="Answer a question about a diagram: by --model, or with none, if it can be computed.",
    )
    parser.add_argument(
        "image", type=Path, metavar="IMAGE|JSON", help="a picture, a document, or a corrected graph"
    )
    parser.add_argument(
        "question", metavar="QUESTION", help='for multiple choice, end it with "A. ... B. ..."'
    )
    parser.add_argument("--explain", action="store_true", help="print the reasoning to stderr")
    parser.add_argument("--page", type=positive, metavar="N", help="the page of a document")
    add_workflow_flags(parser)
    arguments = parser.parse_args(argv)
    if not arguments.question.strip():
        raise UserError("the question is empty")

    from ..workflow import open_workflow
    from ..workflow.api import describe_problems
    from ..workflow.questions import typed_question
    from ..workflow.solving import read_one

    arguments.image.stat()  # before a model takes minutes to load
    options = workflow_options(arguments)
    workflow = open_workflow(options, questions=True)
    result = read_one(
        arguments.image, arguments.page, workflow, options, [typed_question(arguments.question)]
    )
    [question] = result.diagram.questions
    for line in describe_problems(result):
        print(line, file=sys.stderr)
    report_usage(workflow)
    if not question.answer:
        return 1
    if arguments.explain and question.reasoning:
        print(question.reasoning, file=sys.stderr)
    print(question.answer)
    return 0
