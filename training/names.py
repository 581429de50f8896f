"""True names for labels that hold placeholders, read by OCR once for each diagram."""

from dataclasses import replace

from ..data.files import file_digest
from ..data.images import MAX_IMAGE_BYTES, load_image
from ..data.order import has_placeholder_names, in_row_major_order, with_unique_names
from ..data.splits import Example
from ..reader import OCR_VERSION, read_names
from ..runtime.cache import Cache
from ..runtime.machine import cache_folder


def named(example: Example) -> Example:
    """The example in row-major order, with what the picture says in place of placeholder names."""
    diagram = in_row_major_order(example.diagram)
    if has_placeholder_names(diagram):
        diagram = with_unique_names(diagram, _cached_names(replace(example, diagram=diagram)))
    return replace(example, diagram=diagram)


def _cached_names(example: Example) -> list[str]:
    boxes = example.diagram.boxes
    cache, key = (
        Cache(cache_folder("names")),
        [OCR_VERSION, file_digest(example.image, MAX_IMAGE_BYTES), boxes],
    )
    if (names := cache.get(key)) is None:
        names = read_names(load_image(example.image), boxes)
        cache.put(key, names)
    return names
