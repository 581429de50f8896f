"""The `diagramnet` command. Each subcommand's module is imported only when it runs."""

import importlib
import io
import os
import sys
from typing import NamedTuple

from ..runtime.errors import UserError
from ..runtime.offline import disable_telemetry
from ..training import stages


class Command(NamedTuple):
    module: str
    help: str
    extra: str = "train"
    """The extra that brings what the command can lack."""


COMMANDS = {
    "Read diagrams": {
        "recognize": Command("recognize", "Read images, folders or PDFs into graphs"),
        "solve": Command("solve", "Give a linear diagram's transfer functions", "control"),
        "convert": Command("convert", "Write a recognised or corrected graph in another format"),
        "ask": Command("ask", "Answer a question about a diagram"),
        "score": Command("score", "Score predictions against labels"),
        "amsbench": Command("amsbench", "Run a model on AMSBench's questions"),
    },
    "Build a data set": {
        "annotate": Command("annotate", "Pre-label a folder of images"),
        "review": Command("review", "Correct recognised diagrams in the browser"),
        "stats": Command("stats", "Describe a data root and list its faulty labels"),
        "import": Command("import_labels", "Convert labels from other tools"),
        "export": Command("export_labels", "Convert labels for other tools"),
    },
    "Train (these take Hydra overrides, KEY=VALUE)": {
        "selftest": Command("selftest", "Try a run's devices, model and stages in minutes"),
        "pipeline": Command("stages", "Run every stage and print the scores"),
        **{name: Command("stages", text) for name, text in stages.COMMANDS.items()},
    },
    "Other": {
        "status": Command("status", "Show how far a run has come", "cluster"),
        "figures": Command("figures", "Draw and assess method figures", "figures"),
    },
}
_BY_NAME = {name: command for group in COMMANDS.values() for name, command in group.items()}
_EXTRA_BY_LIBRARY = {"deepspeed": "cluster", "submitit": "cluster", "pygraphviz": "figures"}


def main(argv: list[str] | None = None) -> int:
    _print_any_text()
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in {"-h", "--help"}:
        print(_usage())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"diagramnet {version('diagramnet')}")
        return 0
    disable_telemetry()
    try:
        status = _run(name, arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `diagramnet ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("diagramnet: interrupted", file=sys.stderr)
        return 130
    except UserError as error:
        message = str(error)
    except OSError as error:
        if error.strerror is None:
            raise
        path = error.filename2 or error.filename
        message = f"{path}: {error.strerror}" if path else error.strerror
    print(f"diagramnet: error: {message}", file=sys.stderr)
    return 2


def _print_any_text() -> None:
    """A file or a pipe gets UTF-8, as JSON and the graph formats need. A terminal escapes what it lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def _run(name: str, arguments: list[str]) -> int:
    if name not in _BY_NAME:
        from difflib import get_close_matches

        hint = "".join(f"Did you mean `{match}`? " for match in get_close_matches(name, _BY_NAME, n=1))
        raise UserError(f"there is no command `{name}`. {hint}`diagramnet --help` lists them.")
    command = _BY_NAME[name]
    try:
        module = importlib.import_module(f".{command.module}", __package__)
        return module.main(name, arguments) if command.module == "stages" else module.main(arguments)
    except ModuleNotFoundError as error:
        library = (error.name or "diagramnet").partition(".")[0]
        if library == "diagramnet":
            raise
        extra = _EXTRA_BY_LIBRARY.get(library, command.extra)
        raise UserError(
            f"`{name}` needs {library}, which the `{extra}` extra brings: "
            f"pip install 'diagramnet[{extra}]' (in a checkout, uv sync --extra {extra})"
        ) from error


def _usage() -> str:
    lines = ["usage: diagramnet COMMAND [ARGUMENT]...", "", "Read system-level block diagrams into graphs."]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:<11}{command.help}" for name, command in group.items())]
    return "\n".join([*lines, "", "`diagramnet COMMAND --help` describes a command."])
