"""How much of what a diagram says was read: texts, kinds, gains, signs, ports and transfer functions."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..data.diagram import Component, Diagram, Edge, Port
from ..data.readings import ILLEGIBLE
from ..data.schema import Record
from ..runtime.errors import UserError
from .equivalence import Transfer, is_solution, labelled_transfers, plain_text, same_value, sample_value
from .pairing import pair_components

MEANING_TITLES = {
    "boxes": "Boxes, F1",
    "edges": "Edges, F1",
    "text": "Text",
    "caption": "Captions",
    "kind": "Kinds",
    "gain": "Gains",
    "minus": "Minus signs, F1",
    "ports": "Ports, F1",
    "port_names": "Port names, F1",
    "solved": "Solved",
    "solved_wrongly": "Solved wrongly",
}
# The check of a solution takes cubic time.
_MOST_SOLVED_COMPONENTS = 500


class SolvedRow(Record):
    """A row of `solve --json`."""

    input: str
    output: str
    expression: str


class Tally(NamedTuple):
    hits: int
    labelled: int
    predicted: int


class Miss(NamedTuple):
    measure: str
    labelled: str
    """Empty if the prediction has something that the label lacks."""
    read: str
    """Empty if nothing was read."""
    component: Component | None
    """The one that it concerns: the prediction's, or the label's if that was not found."""


@dataclass(frozen=True)
class MeaningLabel:
    diagram: Diagram
    is_linear: bool
    undirected: frozenset[tuple[int, int]] = frozenset()

    @classmethod
    def of(cls, label: Diagram) -> "MeaningLabel | None":
        """None for a label that holds only boxes, names and edges."""
        components = label.components
        has_readings = any(c.kind or c.text or c.caption or c.gain for c in components)
        if not (has_readings or label.ports or any(edge.sign < 0 for edge in label.edges)):
            return None
        return cls(label, is_linear=all(c.gain or c.kind == "sum" for c in components))


@dataclass(frozen=True)
class Meaning:
    tallies: dict[str, Tally] = field(default_factory=dict)
    misses: list[Miss] = field(default_factory=list)


def judge_meaning(
    label: MeaningLabel, prediction: Diagram, solution: Sequence[SolvedRow] | None = None
) -> Meaning:
    """Without a `solution`, the prediction for a linear diagram is solved here."""
    judge = _Judge(label, prediction)
    judge.components()
    judge.wires()
    if label.is_linear and len(label.diagram.components) <= _MOST_SOLVED_COMPONENTS:
        judge.solution(solution)
    return judge.meaning


def pooled(meanings: Iterable[Meaning]) -> dict[str, dict[str, float]]:
    """Each measure that has labelled items: their `count`, and the `share` that is right."""
    rows = [meaning.tallies for meaning in meanings]
    measures = {}
    for measure in MEANING_TITLES:
        tallies = [row[measure] for row in rows if measure in row]
        hits, labelled, predicted = map(sum, zip(Tally(0, 0, 0), *tallies, strict=True))
        if labelled:
            measures[measure] = {"share": 2 * hits / (labelled + predicted), "count": labelled}
    return measures


class _Item(NamedTuple):
    """A wire or a port, in words, and the component at which to show it."""

    words: str
    component: Component


class _Judge:
    def __init__(self, label: MeaningLabel, prediction: Diagram) -> None:
        self.label = label.diagram
        self.prediction = prediction
        self.undirected = {frozenset(ends) for ends in label.undirected}
        self.pairs = pair_components(self.label, prediction)
        self.meaning = Meaning()

    def components(self) -> None:
        counts = len(self.label.components), len(self.prediction.components)
        self.meaning.tallies["boxes"] = Tally(len(self.pairs), *counts)
        for j, i in sorted(self.pairs.items()):
            gold = self.label.components[i]
            guess = self.prediction.components[j]
            if gold.text and gold.text != ILLEGIBLE:
                # A file with no `text` has it as the name, perhaps with a number that makes it unique.
                said = [guess.text] if guess.text else [guess.name, re.sub(r"_?\d$", "", guess.name)]
                is_right = plain_text(gold.text) in map(plain_text, said)
                self._count(is_right, Miss("text", gold.text, said[0], guess))
            if gold.caption:
                is_right = plain_text(gold.caption) == plain_text(guess.caption)
                self._count(is_right, Miss("caption", gold.caption, guess.caption, guess))
            if gold.kind:
                self._count(gold.kind == guess.kind, Miss("kind", gold.kind, guess.kind or "", guess))
            if gold.gain:
                is_right = same_value(sample_value(gold.gain), sample_value(guess.gain))
                self._count(is_right, Miss("gain", gold.gain, guess.gain, guess))

    def wires(self) -> None:
        """Both sides are keyed by the label's indices. A component with no pair gets a negative one."""
        gold = self._items(self.label, range(len(self.label.components)))
        places = [self.pairs.get(j, -1 - j) for j in range(len(self.prediction.components))]
        guess = self._items(self.prediction, places)
        for measure, labelled in gold.items():
            read = guess[measure]
            self.meaning.tallies[measure] = Tally(len(labelled.keys() & read), len(labelled), len(read))
            missed = [item for key, item in labelled.items() if key not in read]
            extra = [item for key, item in read.items() if key not in labelled]
            self.meaning.misses.extend(Miss(measure, item.words, "", item.component) for item in missed)
            self.meaning.misses.extend(Miss(measure, "", item.words, item.component) for item in extra)

    def _items(self, diagram: Diagram, places: Sequence[int]) -> dict[str, Mapping[Hashable, _Item]]:
        edges = {}
        minus = {}
        ports = {}
        port_names = {}
        for edge in diagram.edges:
            ends = places[edge.source], places[edge.target]
            item = _described(diagram, edge)
            edges[frozenset(ends) if frozenset(ends) in self.undirected else ends] = item
            if edge.sign < 0:
                minus[ends] = item
        for port in diagram.ports:
            place = places[port.component]
            item = _described(diagram, port)
            ports[port.direction, place] = item
            if port.name:
                port_names[plain_text(port.name), place] = item
            if port.sign < 0:
                minus["port", place] = item
        return {"edges": edges, "minus": minus, "ports": ports, "port_names": port_names}

    def solution(self, rows: Sequence[SolvedRow] | None) -> None:
        labelled = labelled_transfers(self.label)
        if not labelled:
            return
        rows = _solve(self.prediction) if rows is None else rows
        given = [Transfer(row.input, row.output, sample_value(row.expression)) for row in rows]
        is_right = is_solution(given, labelled)
        answer = "; ".join(f"{row.output} / {row.input} = {row.expression}" for row in rows)
        wanted = "; ".join(f"{transfer.output} / {transfer.input}" for transfer in labelled)
        self._count(is_right, Miss("solved", wanted, answer, None))
        self.meaning.tallies["solved_wrongly"] = Tally(int(bool(rows) and not is_right), 1, 1)

    def _count(self, is_right: bool, miss: Miss) -> None:
        hits, count, _ = self.meaning.tallies.get(miss.measure, Tally(0, 0, 0))
        self.meaning.tallies[miss.measure] = Tally(hits + is_right, count + 1, count + 1)
        if not is_right:
            self.meaning.misses.append(miss)


def _described(diagram: Diagram, wire: Edge | Port) -> _Item:
    if isinstance(wire, Edge):
        target = diagram.components[wire.target]
        return _Item(f"{diagram.components[wire.source].name} → {target.name}", target)
    component = diagram.components[wire.component]
    ends = [wire.name or f"({wire.direction}put)", component.name]
    return _Item(" → ".join(ends if wire.direction == "in" else ends[::-1]), component)


def _solve(prediction: Diagram) -> list[SolvedRow]:
    if not any(component.kind or component.gain or component.text for component in prediction.components):
        return []
    from ..analysis.transfer import transfer_functions  # SymPy is slow to import

    try:
        return [SolvedRow(**function.row()) for function in transfer_functions(prediction)]
    except UserError:
        return []
