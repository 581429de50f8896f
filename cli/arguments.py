"""Arguments that several commands take."""

import argparse
from collections.abc import Callable


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_key_variable(add: Callable[..., object]) -> None:
    add(
        "--key-variable",
        default="OPENAI_API_KEY",
        metavar="NAME",
        help="holds the key (default: %(default)s)",
    )
