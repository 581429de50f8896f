"""`diagramnet figures`: the parser. Each action's module is imported only when it runs."""

import argparse
import importlib
from pathlib import Path

from ..figures.contract import DEFAULT_SCOPE
from .arguments import add_key_variable, positive

FORMATS = ("svg", "pdf", "png", "drawio")
_SKILL = "a folder of .md files, or a skill.json (default: the shipped skill)"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet figures",
        description="Draw a paper's method figure, check it, and improve the skill.",
    )
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, module: str, help: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=help, description=f"{help}.")
        added.set_defaults(module=module)
        return added

    _draw(action("draw", "drawing", "Draw a contract, or have a model design one from a paper"))
    _check(action("check", "drawing", "Read an image back, and list where it departs from a contract"))
    _validate(action("validate", "drawing", "List the rules that a contract breaks"))
    action("compile", "drawing", "Print a contract as a prompt for an image model").add_argument(
        "contract", type=Path
    )
    action("blocks", "drawing", "Print a paper's blocks with their ids").add_argument("paper", type=Path)
    bind = action("bind", "drawing", "Print a contract with the passages that it cites filled in")
    bind.add_argument("contract", type=Path)
    bind.add_argument("paper", type=Path)
    skill = action("skill", "study", "Write a skill's files into a folder, to read or edit")
    skill.add_argument("out", type=Path)
    skill.add_argument("--skill", type=Path, help=_SKILL)
    _adapt(action("adapt", "study", "Propose two edited skills, and keep one if it beats its parent"))
    _transfer(action("transfer", "study", "Draw new papers with every skill, keeping first outputs only"))
    _assess(action("assess", "study", "Label a transfer run's figures, on a page or with the recogniser"))
    _analyze(action("analyze", "study", "Report accuracy, the continuation gate and order consistency"))
    arguments = parser.parse_args(argv)
    module = importlib.import_module(f".figures_{arguments.module}", __package__)
    return getattr(module, f"run_{arguments.action}")(arguments) or 0


def _models(parser: argparse.ArgumentParser, required: bool) -> None:
    add = parser.add_argument_group("models, on OpenAI-compatible servers").add_argument
    add("--model", required=required, help="designs, criticises, edits and judges")
    add("--base-url", required=required, metavar="URL", help="such as http://localhost:8000/v1")
    add_key_variable(add)
    add("--image-model", metavar="MODEL", help="draws in place of the built-in renderer")
    add("--image-base-url", metavar="URL", help="default: --base-url")
    add(
        "--image-key-variable",
        metavar="NAME",
        help="default: --key-variable, or DIAGRAMNET_IMAGE_KEY on another server",
    )
    add("--image-size", metavar="WxH", help="default: the server's")
    add("--design", choices=("contract", "prompt"), default="contract", help="what the designer writes")
    add("--scope", default=DEFAULT_SCOPE, help="what the figure covers (default: %(default)s)")
    add(
        "--max-tokens",
        type=positive,
        default=8192,
        metavar="N",
        help="for each reply (default: %(default)s)",
    )
    add("--temperature", type=float, default=1.0, metavar="T", help="default: %(default)s")
    add("--budget", type=positive, metavar="CALLS", help="stop at this many calls, counted over all launches")


def _draw(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="a contract (.json), or a paper (PDF or text)")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--format", nargs="+", choices=FORMATS, help="for a contract (default: all)")
    parser.add_argument(
        "--columns", type=int, choices=range(2, 13), metavar="N", help="of nodes, for a contract"
    )
    parser.add_argument("--force", action="store_true", help="replace files of the same name")
    parser.add_argument("--skill", type=Path, help=_SKILL)
    _models(parser, required=False)


def _check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path)
    parser.add_argument("contract", type=Path)
    parser.add_argument("--json", action="store_true")
    parser.epilog = "The exit status is 1 if the image departs from the contract."


def _validate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("contract", type=Path)
    parser.add_argument(
        "--source", type=Path, metavar="PAPER", help="also check the evidence against the paper"
    )
    parser.add_argument("--scope", help="also check that the contract has this scope")


def _adapt(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("discovery", type=Path, help="the paper whose figure is criticised")
    parser.add_argument("competition", type=Path, help="the paper on which the two candidates compete")
    parser.add_argument("acceptance", type=Path, help="the paper on which the winner meets its parent")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="repeat the command to resume")
    parser.add_argument("--mode", choices=("fixed", "evolving"), default="fixed", help="the updater's policy")
    parser.add_argument("--skill", type=Path, help=f"the parent: {_SKILL}")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="default: the shipped policy")
    parser.add_argument("--judge", choices=("model", "check"), default="model")
    parser.add_argument(
        "--references", type=Path, nargs="+", default=[], metavar="CONTRACT", help="for --judge check"
    )
    _models(parser, required=True)


def _transfer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("papers", type=Path, nargs="+", metavar="PAPER")
    skills = "skills, or adapt runs, which bring their parent and both candidates; the first is the parent"
    parser.add_argument("--skills", type=Path, nargs="+", required=True, metavar="PATH", help=skills)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="repeat the command to resume")
    parser.add_argument("--repetitions", type=positive, default=2, metavar="N", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="orders the schedule (default: %(default)s)")
    _models(parser, required=True)


def _assess(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="the folder of a finished transfer")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--propositions", type=Path, metavar="CSV", help="write the assessment page")
    add("--answers", type=Path, metavar="JSON", help="turn the page's answers into a CSV for `analyze`")
    add("--check", type=Path, nargs="+", metavar="CONTRACT", help="write a model-labelled CSV")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument("--force", action="store_true", help="replace a file of the same name")


def _analyze(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assessments", type=Path, nargs="?", help="a CSV with one row for each figure")
    parser.add_argument("--parent", metavar="SKILL", help="default: the first skill")
    parser.add_argument("--trace", type=Path, metavar="CSV", help="add the prompt-trace table")
    parser.add_argument("--propositions", type=Path, metavar="CSV", help="name the relations")
    parser.add_argument(
        "--runs", type=Path, nargs="+", default=[], metavar="DIR", help="adapt runs: add order consistency"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw accuracy by skill (.svg, .pdf or .png)"
    )
    parser.add_argument("--force", action="store_true", help="replace a plot of the same name")
    parser.add_argument("--json", action="store_true", help="print only each skill's macro and passes_gate")
