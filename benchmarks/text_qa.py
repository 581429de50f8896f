"""A model's accuracy on a file of text-only multiple-choice questions, beside chance.

uv run benchmarks/text_qa.py QUESTIONS.csv --model HuggingFaceTB/SmolVLM-256M-Instruct --no-reason
"""

# The checker cannot follow the editable install to `diagramnet`.
# pyright: reportMissingImports=false

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from scipy.stats import binomtest

from diagramnet.cli.workflow_flags import add_workflow_flags, report_usage, workflow_options
from diagramnet.data.diagram import Diagram
from diagramnet.data.questions import read_question_file
from diagramnet.eval.official import same_answer
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.progress import progress
from diagramnet.workflow import open_workflow
from diagramnet.workflow.answer_log import AnswerLog

BATCH = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    add_workflow_flags(parser)
    arguments = parser.parse_args()
    items = read_question_file(arguments.questions)
    asked = [
        item.question for item in items if item.question.options and item.question.answer and not item.image
    ]
    if not asked:
        raise UserError(f"{arguments.questions}: holds no text-only multiple-choice question with an answer")
    workflow = open_workflow(workflow_options(arguments), questions=True)
    if workflow.model is None:
        raise UserError("name the model to measure with --model")

    answers = []
    for start in progress(range(0, len(asked), BATCH), "Answering"):
        batch = Diagram(
            questions=tuple(replace(question, answer="") for question in asked[start : start + BATCH])
        )
        answers += [question.answer for question in workflow.knowledge.answer(None, batch, AnswerLog())]
    if client := getattr(workflow.model, "client", None):
        client.check_scorable()
    right = sum(same_answer(question.answer, answer) for question, answer in zip(asked, answers, strict=True))
    low, high = binomtest(right, len(asked)).proportion_ci(method="wilson")
    [(letter, count)] = Counter(question.answer for question in asked).most_common(1)
    print(f"accuracy    {right / len(asked):.3f} ({right} of {len(asked)})")
    print(f"95% range   {low:.3f} to {high:.3f}")
    print(f"unanswered  {answers.count('')}")
    print(f"chance      {sum(1 / len(question.options) for question in asked) / len(asked):.3f}")
    print(f"always {letter}    {count / len(asked):.3f}")
    report_usage(workflow)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"error: {error}")
