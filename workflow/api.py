"""The one call that most Python users need."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..data.diagram import Diagram, Question
from ..data.images import ImageSource
from .agents import Result, Workflow
from .build import open_workflow
from .options import Options
from .questions import typed_question


def recognize(image: ImageSource, questions: Sequence[str | Question] = (), **options: Any) -> Diagram:
    """The diagram in a path, bytes, a PIL image or an array. `options` are the fields of `Options`.

    The models stay loaded for the next call with the same options. Unusable answers raise a warning.
    """
    listed = [questions] if isinstance(questions, str) else questions
    asked = [typed_question(question) if isinstance(question, str) else question for question in listed]
    workflow = cached_workflow(Options(**options), bool(asked))
    result = workflow.run(image, asked)
    for line in describe_problems(result):
        warnings.warn(line, stacklevel=2)
    return result.diagram


def describe_problems(result: Result) -> list[str]:
    """One line for each component or question that the model's answers left open."""
    lines = []
    for problem in result.problems:
        if problem.index is None:
            subject = "the graph"
        elif problem.task != "qa":
            what = "name" if problem.task == "name" else "outputs"
            subject = f"the {what} of {result.diagram.components[problem.index].name}"
        elif not result.diagram.questions[problem.index].answer:
            subject = f"question {problem.index + 1}"
        else:
            continue
        lines.append(f"no usable answer for {subject}: {problem.reason}")
    return list(dict.fromkeys(lines))


@lru_cache(maxsize=1)
def cached_workflow(options: Options, questions: bool) -> Workflow:
    return open_workflow(options, questions=questions)
