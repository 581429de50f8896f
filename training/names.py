"""True names for labels that hold placeholders: transcribed where they are, and else read once by OCR."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..analysis.exercises import as_printed
from ..data.diagram import Diagram
from ..data.files import file_digest
from ..data.images import MAX_IMAGE_BYTES, load_image
from ..data.order import has_placeholder_names, in_row_major_order, with_unique_names
from ..data.readings import READINGS_FILE, read_readings
from ..data.splits import Example
from ..reader import OCR_VERSION, read_names
from ..runtime.cache import Cache
from ..runtime.machine import cache_folder


def named(example: Example) -> Example:
    """The example in row-major order, with what the picture says in place of placeholder names."""
    diagram = in_row_major_order(_transcribed(example))
    if not has_placeholder_names(diagram):
        return replace(example, diagram=diagram)
    if any(component.text for component in diagram.components):
        return replace(example, diagram=as_printed(diagram)[0])
    names = _cached_names(replace(example, diagram=diagram))
    return replace(example, diagram=with_unique_names(diagram, names))


def readings_file(example: Example) -> Path:
    return example.image.parents[1] / READINGS_FILE


def _transcribed(example: Example) -> Diagram:
    """Its split's reading of it, unless the label has been given names or other components since."""
    label = example.diagram
    path = readings_file(example)
    if not (has_placeholder_names(label) and path.is_file()):
        return label
    reading = _readings(path.parent, path.stat().st_mtime_ns).get(example.name, Diagram())
    same_components = [c.name for c in reading.components] == [c.name for c in label.components]
    if not same_components:
        return label
    components = (
        replace(read, box=own.box) for read, own in zip(reading.components, label.components, strict=True)
    )
    # The label's own edges stand, since they are what is scored. The reading adds their signs and names.
    read_edges = {(edge.source, edge.target): edge for edge in reading.edges}
    edges = (read_edges.get((edge.source, edge.target), edge) for edge in label.edges)
    return replace(label, components=tuple(components), edges=tuple(edges), ports=reading.ports)


@lru_cache(maxsize=2)
def _readings(split: Path, _modified: int) -> dict[str, Diagram]:
    return {reading.name: reading.diagram for reading in read_readings(split, pictures=False)}


def _cached_names(example: Example) -> list[str]:
    boxes = example.diagram.boxes
    cache = Cache(cache_folder("names"))
    key = [OCR_VERSION, file_digest(example.image, MAX_IMAGE_BYTES), boxes]
    names = cache.get(key)
    if names is None:
        names = read_names(load_image(example.image), boxes)
        cache.put(key, names)
    return names
