"""`diagramnet solve`: the transfer functions of a linear diagram."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.text import printable
from ..runtime.errors import UserError
from .arguments import positive
from .workflow_flags import add_workflow_flags, workflow_options

if TYPE_CHECKING:
    from ..analysis.transfer import TransferFunction
    from ..data.diagram import Diagram

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def main(argv: list[str]) -> int:
    """0 with the functions on stdout, or 1 with nothing there and the reasons on stderr."""
    arguments = _parse(argv)

    from ..analysis.system import Unsolvable
    from ..analysis.transfer import transfer_functions
    from ..export.formulas import FORMULA_FORMATS

    diagram = _read(arguments)
    try:
        functions = transfer_functions(
            diagram, arguments.input, arguments.output, dict(arguments.set), arguments.trust
        )
    except Unsolvable as refusal:
        print(f"{arguments.diagram}: not solved:", file=sys.stderr)
        for reason in refusal.reasons:
            print(f"  {printable(reason)}", file=sys.stderr)
        return 1
    if arguments.format == "json":
        text = json.dumps([function.row() for function in functions], ensure_ascii=False, indent=2) + "\n"
    elif arguments.format == "text":
        text = "\n\n".join("\n".join(_describe(function)) for function in functions) + "\n"
    else:
        text = FORMULA_FORMATS[arguments.format](functions)
    if arguments.plot:
        _plot(functions, arguments)
    sys.stdout.write(text)
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="diagramnet solve",
        description="Give the transfer function for each pair of ports, or say what could not be read.",
    )
    add = parser.add_argument
    add("diagram", type=Path, metavar="IMAGE|JSON", help="a picture, a document, or a corrected graph")
    add("--input", metavar="NAME", help="only this input; or a component, to feed it directly")
    add("--output", metavar="NAME", help="only this output; or a named wire, or a component")
    add(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=EXPR",
        help="give a component a gain, or a symbol a value; may be repeated",
    )
    add("--trust", action="store_true", help="compute from doubtful readings too, once you have checked them")
    add("--page", type=positive, metavar="N", help="the page of a document")
    add("--format", type=str.lower, choices=["text", "json", "latex", "matlab", "control"], default="text")
    add("--json", dest="format", action="store_const", const="json", help="the same as --format json")
    add(
        "--plot",
        nargs="?",
        const=True,
        type=Path,
        metavar="FILE",
        help="draw the step response and Bode plot, as PNG, SVG or PDF (default: <stem>.response.png)",
    )
    add("--overwrite", action="store_true", help="replace a FILE that was edited or is not ours")
    add_workflow_flags(parser)
    arguments = parser.parse_args(argv)
    if arguments.plot is True:
        arguments.plot = Path(f"{arguments.diagram.stem}.response.png")
    if arguments.plot and arguments.plot.suffix.lower() not in _PLOT_SUFFIXES:
        parser.error(f"--plot writes {', '.join(_PLOT_SUFFIXES)}")
    return arguments


def _setting(text: str) -> tuple[str, str]:
    name, _, expression = text.rpartition("=")  # a block may be called `G(s)=1/s`
    if not (name.strip() and expression.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=EXPR")
    return name, expression


def _read(arguments: argparse.Namespace) -> "Diagram":
    from ..data.labels import is_graph_file, read_diagram

    if is_graph_file(arguments.diagram):
        return read_diagram(arguments.diagram)

    from ..workflow import open_workflow
    from ..workflow.solving import read_one

    options = workflow_options(arguments)
    return read_one(arguments.diagram, arguments.page, open_workflow(options), options).diagram


def _describe(function: "TransferFunction") -> Iterator[str]:
    from ..analysis.description import properties

    yield printable(str(function))
    for name, value in properties(function).items():
        yield f"  {name + ':':<27}{value}"


def _plot(functions: Sequence["TransferFunction"], arguments: argparse.Namespace) -> None:
    from ..export.plots import draw_responses
    from ..workflow.out_folder import OutFolder
    from ..workflow.sources import Source

    path: Path = arguments.plot
    source = Source(arguments.diagram)
    content = draw_responses(functions, path.suffix.lower()[1:])
    try:
        OutFolder(path.parent, [source], arguments.overwrite).write(source, path.stem, {path.suffix: content})
    except UserError as error:
        raise UserError(str(error).replace("--out", "--plot FILE")) from error
    print(f"wrote {path}", file=sys.stderr)
