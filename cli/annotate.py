"""`diagramnet annotate`: pre-label pictures and documents into a split."""

import argparse
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.errors import UserError
from .pages_flag import add_pages_flag
from .workflow_flags import add_workflow_flags, report_usage, workflow_options

if TYPE_CHECKING:
    from ..labeling.annotate import ImageFate


def main(argv: list[str]) -> int:
    """0 if all went well, 1 if an image was left without its label or questions."""
    arguments = _parse(argv)
    if arguments.questions and not arguments.base_url:
        raise UserError("--questions needs a served model; name one with --model and --base-url")

    from ..labeling.annotate import annotate
    from ..workflow import open_workflow

    options, split = workflow_options(arguments), arguments.out
    workflow = open_workflow(options, questions=arguments.questions > 0)
    steps = _report(annotate(arguments.images, split, workflow, options, arguments.pages), "Labels")
    if arguments.questions and (names := {step.name for step in steps if step.name}):
        from ..data.images import find_images
        from ..labeling.question_writer import QuestionWriter
        from ..labeling.store import LabelStore
        from ..vlm.served_model import ServedModel

        assert isinstance(workflow.model, ServedModel)
        writer = QuestionWriter(
            workflow.model.client, LabelStore(split), arguments.questions, arguments.language
        )
        images = [image for image in find_images(split / "images", recursive=False) if image.stem in names]
        steps += _report(writer.write_all(images), "Questions")
    report_usage(workflow)
    if any(step.name for step in steps):
        print(f"Correct them with: diagramnet review {shlex.quote(str(split))}")
    return int(any(step.status == "failed" for step in steps))


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet annotate",
        description="Pre-label images. Run it again to resume: an image that has a label keeps it.",
    )
    add = parser.add_argument
    add("images", nargs="+", type=Path, metavar="IMAGES", help="an image, a document, or a folder of them")
    add(
        "--out",
        type=Path,
        default=Path("dataset/train"),
        metavar="DIR",
        help="the split (default: %(default)s)",
    )
    add(
        "--questions", type=int, default=0, metavar="N", help="have the served model write N for each diagram"
    )
    add("--language", default="English", help="of those questions (default: %(default)s)")
    add_pages_flag(parser)
    add_workflow_flags(parser)
    arguments = parser.parse_intermixed_args(argv)
    if not 0 <= arguments.questions <= 20:
        parser.error("--questions takes a number from 0 to 20")
    return arguments


def _report(steps: "Iterable[ImageFate]", what: str) -> "list[ImageFate]":
    done = []
    for step in steps:
        done.append(step)
        if step.message:
            print(step.message, file=sys.stderr)
    counts = Counter(step.status for step in done)
    print(f"{what}: {counts['labelled']} diagrams new, {counts['kept']} kept, {counts['failed']} failed")
    return done
