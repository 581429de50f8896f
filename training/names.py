"""True names for labels that hold placeholders, read by OCR once for each diagram."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace

from ..data.images import load_image
from ..data.ocr import OCR_VERSION, read_names
from ..data.order import has_placeholder_names, in_row_major_order, with_unique_names
from ..data.splits import Example
from ..runtime.atomic import write_json
from ..runtime.machine import cache_folder


def named(example: Example) -> Example:
    """The example in row-major order, with what the picture says in place of placeholder names."""
    diagram = in_row_major_order(example.diagram)
    if has_placeholder_names(diagram):
        diagram = with_unique_names(diagram, _cached_names(replace(example, diagram=diagram)))
    return replace(example, diagram=diagram)


def _cached_names(example: Example) -> list[str]:
    boxes = example.diagram.boxes
    key = hashlib.sha256(example.image.read_bytes() + json.dumps([OCR_VERSION, boxes]).encode()).hexdigest()
    path = cache_folder("names") / f"{key}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    names = read_names(load_image(example.image), boxes)
    with suppress(OSError):  # A read-only home only costs time.
        write_json(path, names)
    return names
