"""`--pages`, which `recognize` and `annotate` share."""

import argparse
import re
import sys
from dataclasses import dataclass

_RANGE = re.compile(r"(\d+)(?:\s*([-–])\s*(\d*))?")


@dataclass(frozen=True)
class Pages:
    ranges: tuple[range, ...]

    def __contains__(self, page: object) -> bool:
        return any(page in pages for pages in self.ranges)


def add_pages_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pages", type=parse_pages, metavar="3-5,9", help="only these pages or slides of each document"
    )


def parse_pages(text: str) -> Pages:
    return Pages(tuple(_parse_range(part.strip()) for part in text.split(",")))


def _parse_range(text: str) -> range:
    match = _RANGE.fullmatch(text)
    if match:
        first = int(match[1])
        last = int(match[3] or sys.maxsize) if match[2] else first
        if 1 <= first <= last:
            return range(first, last + 1)
    raise argparse.ArgumentTypeError(f"{text!r} is not a page or a range, as in 3-5,9,12-; the first is 1")
