"""Users' XML, read without fetching or opening anything that it names."""

import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..data.files import read_bytes
from ..runtime.errors import UserError
from .limits import MAX_XML_BYTES

Element = Any  # lxml has no type annotations.
Parsed = TypeVar("Parsed")

GZIP = 16 + zlib.MAX_WBITS
RAW_DEFLATE = -zlib.MAX_WBITS


def read_xml(path: Path) -> Element:
    content = read_bytes(path, MAX_XML_BYTES)
    return parse_xml(inflate(content, GZIP) if path.suffix.lower() == ".svgz" else content)


def parse_xml(content: bytes) -> Element:
    """libxml2 itself refuses entities that expand hugely, and elements nested over 256 deep."""
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise UserError(f"not readable XML: {error.msg}") from error


def inflate(content: bytes, form: int, limit: int = MAX_XML_BYTES) -> bytes:
    try:
        inflated = zlib.decompressobj(form).decompress(content, limit + 1)
    except zlib.error as error:
        raise UserError(f"its compressed data is damaged ({error})") from error
    if len(inflated) > limit:
        raise UserError(f"expands to over the limit of {MAX_XML_BYTES / 1e6:.0f} MB")
    return inflated


def local_name(element: Element) -> str:
    """The tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def remembering_last(parse: Callable[[Path], Parsed]) -> Callable[[Path], Parsed]:
    """Pages are read one at a time, and their file is parsed once, unless it changes."""

    @lru_cache(maxsize=1)
    def parse_version(path: Path, _version: tuple[int, ...]) -> Parsed:
        return parse(path)

    def parse_current(path: Path) -> Parsed:
        status = path.stat()
        return parse_version(path, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))

    return parse_current
