"""`diagramnet review`: correct recognised diagrams, or a split's labels, in the browser."""

import argparse
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from ..runtime.errors import UserError
from .pages_flag import add_pages_flag
from .workflow_flags import add_workflow_flags, report_usage, workflow_options


def main(argv: list[str]) -> int:
    arguments = _parse(argv)

    from ..labeling.review import Review
    from ..labeling.server import ReviewServer

    if arguments.out:
        review = Review(arguments.out, names=_recognize(arguments))
    else:
        review = Review(arguments.paths[0], arguments.images)
    for fault in review.faults:
        print(f"left out {fault}", file=sys.stderr)
    with ReviewServer(review, arguments.port) as server, suppress(KeyboardInterrupt):
        diagrams = "1 diagram" if len(review.entries) == 1 else f"{len(review.entries)} diagrams"
        print(f"Reviewing {diagrams} at {server.url} (Ctrl-C stops)", flush=True)
        if not arguments.no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet review",
        description="Correct diagrams in a local page, and export them. Every edit is saved at once.",
    )
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a split, or a folder that `recognize` wrote; with --out, pictures, documents or their folders",
    )
    add("--out", type=Path, metavar="DIR", help="recognise PATH into this split first; corrections are kept")
    add("--images", type=Path, metavar="DIR", help="the pictures of a folder of graphs, if they have moved")
    add_pages_flag(parser)
    add("--port", type=int, default=0, help="on 127.0.0.1 (default: the folder's last one, or any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    add_workflow_flags(parser)
    arguments = parser.parse_intermixed_args(argv)
    if not arguments.out and (len(arguments.paths) > 1 or arguments.paths[0].is_file()):
        parser.error("name one folder to correct in place, or add --out DIR to recognise pictures into")
    if arguments.out and arguments.images:
        parser.error("--images is for a folder of graphs, and does not go with --out")
    return arguments


def _recognize(arguments: argparse.Namespace) -> set[str]:
    """The names of the inputs' diagrams in the split."""
    from ..labeling.annotate import annotate
    from ..workflow import open_workflow

    options = workflow_options(arguments)
    workflow = open_workflow(options)
    names = set()
    for fate in annotate(arguments.paths, arguments.out, workflow, options, arguments.pages):
        if fate.message:
            print(fate.message, file=sys.stderr)
        if fate.name:
            names.add(fate.name)
    report_usage(workflow)
    if not names:
        raise UserError("there is no diagram to review")
    return names
