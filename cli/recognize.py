"""`diagramnet recognize`: pictures, documents and folders to graphs."""

import argparse
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..export.formats import FORMATS
from ..runtime.errors import UserError
from .format_flags import add_format_flag, chosen_formats
from .pages_flag import add_pages_flag
from .workflow_flags import add_workflow_flags, report_usage, workflow_options

if TYPE_CHECKING:
    from ..workflow.batch import Found, Outcome
    from ..workflow.out_folder import OutFolder
    from ..workflow.sources import Source


def main(argv: list[str]) -> int:
    """0 if all went well, 1 if a file was skipped, a call failed or a model left gaps in a graph."""
    arguments = _parse(argv)

    from ..runtime.progress import counting
    from ..workflow import open_workflow
    from ..workflow.batch import recognize_all
    from ..workflow.sources import find_sources

    options = workflow_options(arguments)
    inputs = find_sources(arguments.paths, arguments.questions, arguments.out, arguments.pages)
    sources = inputs.sources
    if not sources:
        raise UserError("\n".join(inputs.notes + inputs.skipped))
    workflow = open_workflow(options, questions=arguments.questions is not None)
    report = _Report(arguments, sources)
    for note in inputs.notes:
        _say(note)
    for message in inputs.skipped:
        report.skip(message)
    # Results that scroll past on the terminal are their own progress bar.
    quiet = len(sources) == 1 or (sys.stdout.isatty() and not arguments.out)
    bar = nullcontext(lambda: None) if quiet else counting("Recognising", len(sources))
    with closing(recognize_all(workflow, options, sources, arguments.overlay)) as outcomes, bar as advance:
        for outcome in outcomes:
            report.add(outcome)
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
    add("paths", nargs="+", type=Path, metavar="PATH", help="an image, a document, or a folder of them")
    add("--out", type=Path, metavar="DIR", help="write DIR/<image stem>.<ext>")
    add_format_flag(parser)
    add("--overlay", action="store_true", help="also write <stem>.overlay.png, with what was found drawn on")
    add("--questions", type=Path, metavar="DIR", help="answer those in DIR/<image stem>.json, or in one file")
    add("--overwrite", action="store_true", help="replace even files that were edited or are not ours")
    add_pages_flag(parser)
    add_workflow_flags(parser)
    arguments = parser.parse_intermixed_args(argv)
    arguments.format = chosen_formats(parser, arguments.format or (["json"] if arguments.out else []))
    if arguments.overlay and not arguments.out:
        parser.error("--overlay needs --out")
    return arguments


class _Report:
    """Sends results to the folder or to stdout, and everything else to stderr."""

    def __init__(self, arguments: argparse.Namespace, sources: "list[Source]") -> None:
        from ..workflow.out_folder import OutFolder
        from ..workflow.sources import Stems

        self.arguments = arguments
        self.stdout = sys.stdout  # A progress bar redirects it to stderr.
        self.out = OutFolder(arguments.out, sources, arguments.overwrite) if arguments.out else None
        self.stems = Stems(sources)
        self.sources = sources
        self.failed: set[Source] = set()
        self.empty_files = dict.fromkeys(source.path for source in sources)
        self.written = self.skipped = self.incomplete = self.asked = self.unusable = 0

    def skip(self, message: str, source: "Source | None" = None) -> None:
        self.skipped += 1
        if source:
            self.failed.add(source)
        _say(f"skipped {message}")

    def add(self, outcome: "Outcome") -> None:
        if outcome.error or outcome.found:
            self.empty_files.pop(outcome.source.path, None)
        if outcome.error:
            self.skip(outcome.error, outcome.source)
        for found in outcome.found:
            self._add_diagram(outcome.source, found)

    def _add_diagram(self, source: "Source", found: "Found") -> None:
        from ..workflow.api import describe_problems

        result = found.result
        self.asked += result.asked
        self.unusable += len(result.problems)
        self.incomplete += bool(result.unanswered) or any(problem.failed for problem in result.problems)
        for line in (*found.notes, *describe_problems(result)):
            _say(f"{source}: {line}")
        if not result.diagram.components and result.unanswered:
            self.failed.add(source)  # Written down, it would read as an empty picture.
            return
        if not self.arguments.format:
            from .diagram_table import print_table

            print_table(str(source), result, self.stdout)
            return
        if not result.diagram.components:
            _say(f"{source}: no components found")
        if self.out:
            self._write(self.out, source, found)
        else:
            self.stdout.writelines(self._texts(found, self.stems.take(source.stem)).values())

    def _texts(self, found: "Found", title: str) -> dict[str, str]:
        from ..data.order import with_unique_names

        diagram = found.result.diagram
        # The contest's format has no field for a gap, so there the name must say it.
        shown = with_unique_names(diagram, [component.shown_name for component in diagram.components])
        return {
            FORMATS[name].suffix: FORMATS[name].render(shown if name == "contest" else diagram, title)
            for name in self.arguments.format
        }

    def _write(self, out: "OutFolder", source: "Source", found: "Found") -> None:
        from ..documents.own_files import OVERLAY_SUFFIX
        from ..workflow.sources import describe_failure

        stem = out.take_stem(source)
        if stem != source.stem and not source.page:
            _say(f"{source}: another input has the same stem, so this one is written as {stem}")
        pictures = {".png": found.picture, OVERLAY_SUFFIX: found.overlay}
        try:
            texts = self._texts(found, stem)
            files = {suffix: text.encode(errors="backslashreplace") for suffix, text in texts.items()}
            names = out.write(source, stem, files | {suffix: png for suffix, png in pictures.items() if png})
        except Exception as error:
            self.skip(describe_failure(source, error), source)
            return
        self.written += 1
        for name in names:
            if not name.startswith(stem):
                _say(f"{source}: a name would be too long, and is shortened to {name}")

    def finish(self) -> None:
        for path in self.empty_files:
            _say(f"{path}: no components found")
        if self.out:
            read = [source for source in self.sources if source not in self.failed]
            whole = {source.path for source in read} - {source.path for source in self.failed}
            for message in self.out.remove_stale(read, whole=() if self.arguments.pages else whole):
                _say(message)
        if self.asked:
            _say(f"{self.unusable} of the model's {self.asked} answers were unusable")
        if self.out:
            diagrams = "1 diagram" if self.written == 1 else f"{self.written} diagrams"
            _say(
                f"wrote {diagrams} to {self.arguments.out}" + f", skipped {self.skipped}" * bool(self.skipped)
            )


def _say(message: str) -> None:
    print(message, file=sys.stderr)
