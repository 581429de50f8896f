"""The `--format` flag of the commands that write graphs."""

import argparse

from ..export.formats import FORMATS


def add_format_flag(parser: argparse.ArgumentParser, required: bool = False) -> None:
    help_text = f"{', '.join(FORMATS)}; several with commas"
    parser.add_argument("--format", action="extend", type=_formats, required=required, help=help_text)


def chosen_formats(parser: argparse.ArgumentParser, names: list[str]) -> list[str]:
    """Each once."""
    names = list(dict.fromkeys(names))
    if len({FORMATS[name].suffix for name in names}) < len(names):
        parser.error("json and contest both write <stem>.json; choose one")
    return names


def _formats(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in FORMATS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(FORMATS)}")
    return names
