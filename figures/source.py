"""A paper, cut into blocks that findings and contracts can cite."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from ..data.files import read_bytes
from ..runtime.errors import UserError
from .records import Stored, StrictRecord, Text, digest, one_line, read_text

MAX_BLOCK_CHARACTERS = 700
MAX_PAPER_CHARACTERS = 400_000
MAX_PDF_BYTES = 200_000_000
# A scan often carries a download stamp or page numbers as its only text.
MIN_CHARACTERS_PER_PDF_PAGE = 100


class Passage(StrictRecord):
    id: Text
    page: int
    text: Text
    sha256: Text


class PaperText(Stored):
    name: str
    blocks: tuple[Passage, ...]

    @property
    def sha256(self) -> str:
        """Depends on the words alone, so a renamed or re-saved paper is still the same paper."""
        return digest(" ".join(block.text for block in self.blocks))

    @property
    def by_id(self) -> dict[str, Passage]:
        return {block.id: block for block in self.blocks}

    def listing(self) -> str:
        return "\n\n".join(f"[{block.id}] {block.text}" for block in self.blocks)


def read_source(path: Path) -> PaperText:
    """Read a PDF, or UTF-8 text whose pages are separated by form feeds."""
    content = read_bytes(path, MAX_PDF_BYTES)
    is_pdf = content.startswith(b"%PDF") or path.suffix.lower() == ".pdf"
    pages = _pdf_pages(path) if is_pdf else read_text(path).split("\f")
    if sum(map(len, pages)) > MAX_PAPER_CHARACTERS:
        raise UserError(f"{path}: over {MAX_PAPER_CHARACTERS:,} characters; keep the pages on the method")
    blocks = tuple(
        Passage(id=f"p{page}-b{number}", page=page, text=text, sha256=digest(text))
        for page, page_text in enumerate(pages, 1)
        for number, text in enumerate(_passages(page_text), 1)
    )
    if not blocks:
        raise UserError(f"{path}: holds no text")
    return PaperText(name=path.stem, blocks=blocks)


def _pdf_pages(path: Path) -> list[str]:
    from ..documents.pdf import open_pdf  # Late, as most actions read no PDF.

    with open_pdf(path) as document:
        pages = [page.get_textpage().get_text_bounded() for page in document]
    if all(len(page.strip()) < MIN_CHARACTERS_PER_PDF_PAGE for page in pages):
        raise UserError(f"{path}: this PDF has no text, as in a scan; run OCR on it, or give a text file")
    # PDFium marks a hyphen that breaks a word across lines with one of these two characters.
    return [re.sub("[\x02\ufffe]", "", page).replace("\r\n", "\n") for page in pages]


def _passages(page: str) -> Iterator[str]:
    """Paragraphs, with the long ones divided between sentences."""
    for paragraph in re.split(r"\n\s*\n", page):
        passage = ""
        for sentence in re.split(r"(?<=[.!?]) ", one_line(paragraph)):
            for piece in textwrap.wrap(sentence, MAX_BLOCK_CHARACTERS, break_on_hyphens=False):
                if passage and len(passage) + len(piece) >= MAX_BLOCK_CHARACTERS:
                    yield passage
                    passage = ""
                passage = f"{passage} {piece}".lstrip()
        if passage:
            yield passage
