"""A split's `readings.jsonl`: what each of its diagrams says, one diagram a line."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from ..runtime.errors import UserError
from .checks import find_name, index_names
from .contest import Name
from .diagram import Diagram
from .files import by_stem
from .images import find_images, image_size
from .native import ComponentRecord, EdgeRecord, PortRecord
from .schema import MAX_COMPONENTS, MAX_JSON_BYTES, Record, naming_file
from .text import read_text

READINGS_FILE = "readings.jsonl"
ILLEGIBLE = "?"
"""The `text` of a component whose labeller could not read it."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A diagram with its kinds, texts, gains, signs and ports, and the file that holds its picture."""

    name: str
    image: Path
    diagram: Diagram
    is_linear: bool
    """The labels define a transfer function."""
    signals: tuple[tuple[int, str], ...]
    """Each name on a wire, after the index of the component that drives it."""
    undirected: frozenset[tuple[int, int]]
    """The ends of the edges that have no arrowhead."""


class _ComponentRow(ComponentRecord):
    name: Name = Field(alias="id")


class _EdgeRow(EdgeRecord):
    undirected: bool = Field(default=False, exclude=True)


class _SignalRow(Record):
    name: Name
    source: Name


class _Line(Record):
    stem: str
    linear: bool = False
    components: list[_ComponentRow] = Field(max_length=MAX_COMPONENTS)
    edges: list[_EdgeRow]
    ports: list[PortRecord] = Field(default_factory=list)
    signals: list[_SignalRow] = Field(default_factory=list)

    def to_reading(self, image: Path, size: tuple[int, int] | None) -> Reading:
        index = index_names([row.name for row in self.components], "components[{}].id")
        components = tuple(
            row.to_component(size, f"components[{i}]") for i, row in enumerate(self.components)
        )
        ports = tuple(row.to_port(index, f"ports[{i}]") for i, row in enumerate(self.ports))
        signals = tuple((find_name(index, row.source, "signals"), row.name) for row in self.signals)
        labels = _sole_names(signals)
        edges = []
        undirected = set()
        for i, row in enumerate(self.edges):
            if row.source == row.target:  # a `Diagram` has no self-loops
                continue
            edge = row.to_edge(index, f"edges[{i}]")
            edges.append(replace(edge, label=edge.label or labels.get(edge.source, "")))
            if row.undirected:
                undirected.add((edge.source, edge.target))
        diagram = Diagram(components, tuple(edges), size=size, ports=ports)
        return Reading(self.stem, image, diagram, self.linear, signals, frozenset(undirected))


def read_readings(split: Path, *, pictures: bool = True) -> list[Reading]:
    """Every reading of a split, in the file's order. Components have the names of the split's labels.

    Without `pictures`, `images/` need not exist: sizes are unknown, and each `image` lacks its suffix.
    """
    path = split / READINGS_FILE
    images = by_stem(find_images(split / "images", recursive=False)) if pictures else {}
    readings = []
    for number, text in enumerate(read_text(path, MAX_JSON_BYTES).split("\n"), 1):
        if not text.strip():
            continue
        with naming_file(f"{path}, line {number}"):
            line = _Line.model_validate_json(text)
            if pictures and line.stem not in images:
                raise UserError(f"stem: {line.stem!r} has no image in {split / 'images'}")
            image = images.get(line.stem, split / "images" / line.stem)
            readings.append(line.to_reading(image, image_size(image) if pictures else None))
    return readings


def _sole_names(signals: tuple[tuple[int, str], ...]) -> dict[int, str]:
    """Where a component drives several named signals, the file does not say which wire is which."""
    names = defaultdict(set)
    for source, name in signals:
        names[source].add(name)
    return {source: min(driven) for source, driven in names.items() if len(driven) == 1}
