"""The flags that choose the workflow's agents, which several commands share."""

import argparse
import sys
from dataclasses import fields
from typing import TYPE_CHECKING

from .arguments import add_key_variable, positive

if TYPE_CHECKING:
    from ..workflow import Options, Workflow


def add_workflow_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("agents").add_argument
    add("--model", metavar="RUN_DIR|HUB_ID", help="a vision-language model; with --base-url, its served name")
    add(
        "--reasoner",
        choices=["tracer", "vlm", "hybrid", "one_pass", "end_to_end"],
        help="what finds the edges (default: vlm if --model is a run or has no other work, else tracer)",
    )
    add("--names", choices=["ocr", "vlm", "none"], default="ocr", help="what reads the names (default: ocr)")
    add("--no-names", dest="names", action="store_const", const="none", help="keep C1, C2, ...; faster")
    add("--marks", action=argparse.BooleanOptionalAction, help="number the boxes on the model's picture")
    add("--neighbours", action=argparse.BooleanOptionalAction, help="tell the model the nearest boxes")
    add("--reason", action=argparse.BooleanOptionalAction, help="ask for the steps before an answer")
    add("--votes", type=positive, default=1, metavar="N", help="take the commonest of N sampled answers")
    add("--detector", metavar="ONNX|RUN_DIR|shipped", help="default: the run's of --model, else shipped")
    add("--tracer", metavar="ONNX|RUN_DIR|shipped", help="default: the run's of --model, else shipped")
    add("--threads", type=positive, metavar="N", help="cores for the built-in models (default: all)")

    add = parser.add_argument_group("served models").add_argument
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint; the pictures are sent to it")
    add_key_variable(add)
    add("--concurrency", type=positive, default=8, metavar="N", help="requests at once (default: 8)")
    add("--no-cache", dest="cache", action="store_false", help="neither reuse nor store replies")


def workflow_options(arguments: argparse.Namespace) -> "Options":
    from ..workflow import Options

    return Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})


def report_usage(workflow: "Workflow") -> None:
    if client := getattr(workflow.model, "client", None):
        print(f"{client.endpoint.model}: {client.usage}", file=sys.stderr)
