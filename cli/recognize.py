"""`diagramnet recognize`: images, folders and PDFs to graphs."""

import argparse
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..export.formats import FORMATS
from ..runtime.errors import UserError
from .workflow_flags import add_workflow_flags, report_usage, workflow_options

if TYPE_CHECKING:
    from ..workflow.batch import Found
    from ..workflow.sources import Source


def main(argv: list[str]) -> int:
    """0 if all went well, 1 if a file was skipped or a model left gaps in a graph."""
    arguments = _parse(argv)

    from ..runtime.progress import counting
    from ..workflow import open_workflow
    from ..workflow.api import NO_MODEL
    from ..workflow.batch import recognize_all
    from ..workflow.sources import find_sources

    options = workflow_options(arguments)
    sources, skipped = find_sources(arguments.paths, arguments.questions, arguments.out)
    if not sources:
        raise UserError("\n".join(skipped))
    workflow = open_workflow(options, questions=arguments.questions is not None)
    if arguments.questions and not workflow.knowledge:
        _say(NO_MODEL)
    report = _Report(arguments, sources)
    for message in skipped:
        report.skip(message)
    # Results that scroll past on the terminal are their own progress bar.
    quiet = len(sources) == 1 or (sys.stdout.isatty() and not arguments.out)
    bar = nullcontext(lambda: None) if quiet else counting("Recognising", len(sources))
    with closing(recognize_all(workflow, options, sources, arguments.overlay)) as outcomes, bar as advance:
        for outcome in outcomes:
            if outcome.error:
                report.skip(outcome.error)
            for found in outcome.found:
                report.add(outcome.source, found)
            advance()
    report.finish()
    report_usage(workflow)
    return 1 if report.skipped or report.incomplete else 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet recognize",
        description="Read block diagrams into graphs. With neither --out nor --format, print a table.",
    )
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="an image, a PDF, or a folder of them")
    add("--out", type=Path, metavar="DIR", help="write DIR/<image stem>.<ext>")
    add("--format", action="extend", type=_formats, help=f"{', '.join(FORMATS)}; several with commas")
    add("--overlay", action="store_true", help="also write <stem>.overlay.png, with what was found drawn on")
    add("--questions", type=Path, metavar="DIR", help="answer those in DIR/<image stem>.json, or in one file")
    add("--overwrite", action="store_true", help="replace even files that were edited or are not ours")
    add_workflow_flags(parser)
    arguments = parser.parse_intermixed_args(argv)
    arguments.format = list(dict.fromkeys(arguments.format or (["json"] if arguments.out else [])))
    if len({FORMATS[name].suffix for name in arguments.format}) < len(arguments.format):
        parser.error("json and contest both write <stem>.json; choose one")
    if arguments.overlay and not arguments.out:
        parser.error("--overlay needs --out")
    return arguments


def _formats(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in FORMATS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(FORMATS)}")
    return names


class _Report:
    """Sends results to the folder or to stdout, and everything else to stderr."""

    def __init__(self, arguments: argparse.Namespace, sources: "list[Source]") -> None:
        from ..workflow.out_folder import OutFolder
        from ..workflow.sources import Stems

        self.arguments = arguments
        self.stdout = sys.stdout  # A progress bar redirects it to stderr.
        self.out = OutFolder(arguments.out, arguments.overwrite) if arguments.out else None
        self.stems = Stems(sources)
        self.empty_pdfs = dict.fromkeys(source.path for source in sources if source.page)
        self.written = self.skipped = self.incomplete = self.asked = self.unusable = 0

    def skip(self, message: str) -> None:
        self.skipped += 1
        _say(f"skipped {message}")

    def add(self, source: "Source", found: "Found") -> None:
        from ..workflow.api import describe_problems

        result = found.result
        self.empty_pdfs.pop(source.path, None)
        self.asked += result.asked
        self.unusable += len(result.problems)
        self.incomplete += bool(result.unanswered)
        for line in describe_problems(result):
            _say(f"{source}: {line}")
        if not result.diagram.components and result.unanswered and not self.out:
            return
        if not self.arguments.format:
            from .diagram_table import print_table

            print_table(str(source), result, self.stdout)
            return
        if not result.diagram.components and not result.unanswered:
            _say(f"{source}: no components found")
        stem = self.stems.take(source.stem)
        texts = {
            FORMATS[name].suffix: FORMATS[name].render(result.diagram, stem) for name in self.arguments.format
        }
        if self.out is None:
            self.stdout.writelines(texts.values())
            return
        if stem != source.stem and not source.page:
            _say(f"{source}: another input has the same stem, so this one is written as {stem}")
        files = {suffix: text.encode() for suffix, text in texts.items()} | found.pictures
        try:
            self.out.write(source.path, {stem + suffix: content for suffix, content in files.items()})
            self.written += 1
        except UserError as error:
            self.skip(f"{source}: {error}")

    def finish(self) -> None:
        for path in self.empty_pdfs:
            _say(f"{path}: no components found")
        if self.asked:
            _say(f"{self.unusable} of the model's {self.asked} answers were unusable")
        if self.out:
            diagrams = "1 diagram" if self.written == 1 else f"{self.written} diagrams"
            _say(
                f"wrote {diagrams} to {self.arguments.out}" + f", skipped {self.skipped}" * bool(self.skipped)
            )


def _say(message: str) -> None:
    print(message, file=sys.stderr)
