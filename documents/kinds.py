"""Any file that we read, as pages of figures. Each kind's library is imported when a file needs it."""

import importlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, cast

from ..data.images import IMAGE_SUFFIXES
from ..runtime.errors import UserError
from .figure import Figure
from .limits import check_page_count

_READER_BY_SUFFIX = {
    ".pdf": "pdf",
    ".svg": "svg",
    ".svgz": "svg",
    ".drawio": "drawio",
    ".dio": "drawio",
    ".pptx": "powerpoint",
    ".pptm": "powerpoint",
}
_XML_ROOT = re.compile(rb"[^<]{0,20}(?:<[?!][^>]*>\s*)*<(svg|mxfile|mxGraphModel)\b")
_ADVICE = {
    ".vsd .vsdx .dia .graffle .excalidraw .odg .fodg .cdr .ai .dwg .dxf": "export it as PDF or SVG",
    ".eps .ps .emf .wmf .xps .djvu": "convert it to PDF",
    ".ppt .pps .ppsx .odp": "save it as .pptx or PDF",
    ".psd .xcf .jxl .tga .pcx .dng .cr2 .nef": "save it as PNG",
}
_ADVICE_BY_SUFFIX = {suffix: advice for group, advice in _ADVICE.items() for suffix in group.split()}


class DocumentReader(Protocol):
    """A module of this folder."""

    def page_numbers(self, path: Path) -> Sequence[int | None]:
        """Counted from 1. None stands for the picture that an image viewer shows of the file."""
        ...

    def page_figures(self, path: Path, page: int | None) -> list[Figure]: ...


def page_numbers(path: Path) -> Sequence[int | None]:
    pages = _reader(path).page_numbers(path)
    check_page_count(path, len(pages))
    if not pages:
        raise UserError(f"{path}: has no pages")
    return pages


def page_figures(path: Path, page: int | None) -> list[Figure]:
    return _reader(path).page_figures(path, page)


def may_hold_a_diagram(path: Path) -> bool:
    """Whether a file met in a folder is an input. It may still be of a kind that we refuse."""
    suffix = path.suffix.lower()
    if suffix == ".xml":  # Older versions of draw.io saved under this one.
        return path.is_file() and _reader_by_content(path) is not None
    return suffix in IMAGE_SUFFIXES or suffix in _READER_BY_SUFFIX or suffix in _ADVICE_BY_SUFFIX


def _reader(path: Path) -> DocumentReader:
    suffix = path.suffix.lower()
    name = _reader_by_content(path) or _READER_BY_SUFFIX.get(suffix)
    if name is None and suffix in _ADVICE_BY_SUFFIX:
        raise UserError(f"{path}: {suffix} files are not read; {_ADVICE_BY_SUFFIX[suffix]}")
    return cast(DocumentReader, importlib.import_module(f".{name or 'pictures'}", __package__))


def _reader_by_content(path: Path) -> str | None:
    if path.exists() and not path.is_file():  # Reading a pipe or a device might never end.
        raise UserError(f"{path}: not a regular file")
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(b"\x89PNG"):
        return "pictures"
    # Leaving out the zero bytes lets UTF-16 match too.
    root = _XML_ROOT.match(head.replace(b"\0", b""))
    return root and ("svg" if root[1] == b"svg" else "drawio")
