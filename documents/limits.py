"""How large a document may be. One that is larger is refused before any work is done on it."""

from pathlib import Path

from ..runtime.errors import UserError

MAX_PAGES = 2000


def check_page_count(path: Path, pages: int) -> None:
    if pages > MAX_PAGES:
        raise UserError(f"{path}: {pages:,} pages is over the limit of {MAX_PAGES:,}")
