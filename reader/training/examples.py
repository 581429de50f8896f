"""Labelled diagrams to training rows for the kind, sign, port and label networks, and for choosing a text."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...data.diagram import Box, Diagram, Edge, Port
from ...data.readings import ILLEGIBLE, Reading
from ...tracer.wiring import LooseWire
from ..diagrams import KINDS, NODES, Reader
from ..labels import Claim, Phrase, Role, claims, joined
from ..patches import kind_patch
from ..ports import port_features
from ..signs import inputs_of, sign_features
from .alignment import likeness

Patches = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Pixels, facts and classes."""
Bags = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Features, the bag of each row, and the label of each bag."""


@dataclass
class TracedExample:
    """A labelled diagram, with what the tracer finds between its labelled boxes."""

    reading: Reading
    grey: Callable[[], np.ndarray]
    scale: float
    edges: list[Edge]
    wires: list[LooseWire]
    lines: list[Box]
    phrases: list[Phrase] = field(default_factory=list)
    ports: tuple[Port, ...] = ()

    @property
    def traced(self) -> Diagram:
        """Labelled components, with the edges and ports that were found."""
        components = tuple(
            replace(c, text="") if c.text == ILLEGIBLE else c for c in self.reading.diagram.components
        )
        return Diagram(components, tuple(self.edges), ports=self.ports)

    def find_ports(self, reader: Reader) -> None:
        self.ports = reader.ports(self.traced, self.wires, self.phrases, self.scale)


def kind_rows(examples: Iterable[TracedExample]) -> Patches:
    rows = []
    for example in examples:
        grey = example.grey()
        for component in example.reading.diagram.components:
            if component.kind:
                rows.append((*kind_patch(grey, component.box, example.scale), KINDS.index(component.kind)))
    pixels, facts, kinds = zip(*rows, strict=True)
    return np.array(pixels), np.array(facts), np.array(kinds)


def signed_inputs(examples: Iterable[TracedExample]) -> list[tuple[np.ndarray, int]]:
    """The marks about each input of a sum or product whose sign the labels settle, and that sign."""
    inputs = []
    for example in examples:
        grey = example.grey()
        traced = example.traced
        labelled = example.reading.diagram
        for node, component in enumerate(labelled.components):
            wires = inputs_of(traced, node)
            if component.kind not in NODES or not wires:
                continue
            found = Counter(map(_ends, wires))
            for wire, marks in zip(
                wires, sign_features(grey, component.box, wires, example.scale), strict=True
            ):
                known = {other.sign for other in inputs_of(labelled, node) if _ends(other) == _ends(wire)}
                if known == {1} or (known == {-1} and found[_ends(wire)] == 1):
                    inputs.append((marks, known.pop()))
    return inputs


def sign_rows(inputs: Iterable[tuple[np.ndarray, int]]) -> Bags:
    """A bag holds the marks about one input. A clear dash takes the credit for a minus before any smudge."""
    parts = []
    for marks, sign in inputs:
        is_dash = marks[:, 0] > 0
        rows = marks[is_dash] if sign < 0 and is_dash.any() else marks
        parts.append((rows, [sign] * len(rows), {-1}))
    return _bags(parts)


def port_rows(examples: Iterable[TracedExample]) -> Bags:
    """A bag holds the loose wires that enter, or leave, one component."""
    parts = []
    for example in examples:
        if example.wires:
            wanted = {(port.component, port.direction) for port in example.reading.diagram.ports}
            keys = [(wire.component, wire.direction) for wire in example.wires]
            features = port_features(example.traced, example.wires, example.phrases, example.scale)
            parts.append((features, keys, wanted))
    return _bags(parts)


def label_rows(examples: Iterable[TracedExample]) -> Bags:
    """A bag holds the claims that read most like one labelled name. Every other claim is a false one."""
    parts = []
    for example in examples:
        found, features = claims(example.traced, example.phrases)
        if not found:
            continue
        matches = [_match(example, claim) for claim in found]
        best: dict[Hashable, float] = {}
        for alike, name in matches:
            best[name] = max(best.get(name, 0), alike)
        keys: list[Hashable] = []
        kept = []
        for row, (alike, name) in enumerate(matches):
            if name is None or best[name] >= 0.45:  # Otherwise it was too badly read to tell.
                is_best = name is not None and alike >= best[name] - 0.02
                keys.append(name if is_best else row)
                kept.append(row)
        parts.append((features[kept], keys, set(best)))
    return _bags(parts)


def _match(example: TracedExample, claim: Claim) -> tuple[float, Hashable]:
    """How much the claim reads like one of its owner's labelled names, and a key for that name."""
    labelled = example.reading.diagram
    if claim.role == Role.CAPTION:
        names = [labelled.components[claim.owner].caption]
        owner = claim.owner
    elif claim.role == Role.PORT:
        port = example.ports[claim.owner]
        names = [other.name for other in labelled.ports if _ends(other) == _ends(port)]
        owner = claim.owner
    else:
        owner = example.edges[claim.owner].source
        names = [name for source, name in example.reading.signals if source == owner]
    text = joined(example.phrases, claim.lines).text
    alike, name = max(((likeness(name, text), name) for name in names if name), default=(0, ""))
    return alike, (claim.role, owner, name) if name else None


def _ends(wire: Edge | Port) -> Hashable:
    return (wire.source, wire.target) if isinstance(wire, Edge) else (wire.direction, wire.component)


def _bags(parts: Sequence[tuple[np.ndarray, Sequence[Hashable], set]]) -> Bags:
    """Each part is one diagram's features, the key of each row's bag, and the keys of the true bags."""
    numbers: dict[tuple[int, Hashable], int] = {}
    bags = [
        numbers.setdefault((at, key), len(numbers)) for at, (_, keys, _) in enumerate(parts) for key in keys
    ]
    wanted = [key in parts[at][2] for at, key in numbers]
    return np.vstack([features for features, _, _ in parts]), np.array(bags), np.array(wanted)
