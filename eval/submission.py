"""A label or a prediction as the official score reads it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..data.contest import ContestFile, whole_pixels
from ..data.diagram import Box, Component, Diagram, Edge
from ..data.labels import parse_file
from ..data.schema import naming_file
from ..runtime.errors import UserError


@dataclass(frozen=True, slots=True)
class Claims:
    """What a file claims about one component. `counts` need not agree with the lists, which may repeat."""

    counts: tuple[int, int]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Submission:
    diagram: Diagram
    ports: tuple[Claims, ...] = ()
    stray_edges: int = 0
    """Edges to names that are not components of the file."""
    unrounded: Diagram | None = None
    """A native file's diagram as it is, with its parallel wires."""

    @classmethod
    def from_diagram(cls, diagram: Diagram) -> "Submission":
        """Scores the same as the diagram's contest file: whole pixels, outputs only, and no self-loops."""
        components = tuple(replace(c, box=Box(*whole_pixels(c.box))) for c in diagram.components)
        edges = {(edge.source, edge.target): edge for edge in diagram.edges if edge.source != edge.target}
        outputs: list[list[int]] = [[] for _ in components]
        for source, target in edges:
            outputs[source].append(target)
        ports = tuple(Claims((0, len(targets)), (), tuple(targets)) for targets in outputs)
        return cls(replace(diagram, components=components, edges=tuple(edges.values())), ports, 0, diagram)

    @classmethod
    def from_contest(cls, file: ContestFile) -> "Submission":
        _check_references(file)
        index = {row.name: i for i, row in enumerate(file.task1)}
        ports, ends, strays = [], set(), 0
        for i, row in enumerate(file.task1):
            inputs = tuple(index[name] for name in row.neighbours.input if name in index)
            outputs = tuple(index[name] for name in row.neighbours.output if name in index)
            ports.append(Claims((row.counts.input, row.counts.output), inputs, outputs))
            ends.update([(source, i) for source in inputs], [(i, target) for target in outputs])
            strays += len(
                {name for name in row.neighbours.input + row.neighbours.output if name not in index}
            )
        diagram = Diagram(
            tuple(Component(row.name, Box(*row.box)) for row in file.task1),
            tuple(Edge(*pair) for pair in sorted(ends)),
            tuple(row.to_question() for row in file.task2),
        )
        return cls(diagram, tuple(ports), strays)


def read_submission(path: Path, *, is_label: bool) -> Submission:
    """A label must be sound. A contest prediction may be wrong in any way that the official score defines."""
    file = parse_file(path)
    with naming_file(path):
        if not isinstance(file, ContestFile):
            return Submission.from_diagram(file.to_diagram())
        if is_label:
            file.to_diagram()
        return Submission.from_contest(file)


def _check_references(file: ContestFile) -> None:
    referenced = {name for row in file.task1 for name in row.neighbours.input + row.neighbours.output}
    seen = set()
    for i, row in enumerate(file.task1):
        if row.name in seen and row.name in referenced:
            raise UserError(
                f"task1[{i}].Component: {row.name!r} names two components, "
                "so a connection to it could mean either; number them"
            )
        seen.add(row.name)
