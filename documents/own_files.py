"""Our outputs say that they are ours, so that a folder scan passes over them wherever they are moved."""

import zlib
from pathlib import Path

OVERLAY_SUFFIX = ".overlay.png"

_PNG_HEADER_BYTES = 33
_PNG_MARK = b"tEXtSoftware\0diagramnet"
# draw.io writes its own name here when it saves, so an export that was edited is the user's.
_DRAWIO_MARK = b'<mxfile host="diagramnet"'


def marked(png: bytes) -> bytes:
    length = len(_PNG_MARK) - len(b"tEXt")
    chunk = length.to_bytes(4) + _PNG_MARK + zlib.crc32(_PNG_MARK).to_bytes(4)
    return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]


def is_own(path: Path) -> bool:
    if path.name.endswith(OVERLAY_SUFFIX):
        return True
    with path.open("rb") as file:
        head = file.read(200)
    return _PNG_MARK in head or _DRAWIO_MARK in head
