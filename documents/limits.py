"""How large a document may be. One that is larger is refused before any work is done on it."""

from pathlib import Path

from ..runtime.errors import UserError

MAX_PAGES = 2000
MAX_XML_BYTES = 50_000_000
"""Of a file, and of all that it holds compressed."""
MAX_PRESENTATION_BYTES = 500_000_000
MAX_SHAPES = 5000
"""On one page, and as many connectors."""
MAX_EDGES = 50_000
MAX_SVG_ELEMENTS = 200_000


def check_page_count(path: Path, pages: int) -> None:
    check_count(pages, MAX_PAGES, "pages", f"{path}: ")


def check_count(count: int, limit: int, what: str, prefix: str = "") -> None:
    if count > limit:
        raise UserError(f"{prefix}{count:,} {what} is over the limit of {limit:,}")
