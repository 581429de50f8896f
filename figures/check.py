"""Compare what a picture shows with what a contract requires."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..runtime.versions import FORMAT_VERSION
from .contract import Contract, Node, Relation
from .reading import FigureReading

Status = Literal["correct", "missing", "reversed", "wrong_guard", "unread_guard"]
MIN_SIMILARITY = 0.7
SAME_TEXT_SIMILARITY = 0.9
_LABELS: dict[Status, str] = {
    "correct": "correct",
    "missing": "omitted",
    "reversed": "contradicted",
    "wrong_guard": "contradicted",
    "unread_guard": "ambiguous",
}


@dataclass(frozen=True)
class Check:
    contract: Contract
    edges: dict[Relation, Status]
    extra: tuple[tuple[str, str], ...]
    """The labels at the two ends of each arrow that the contract lacks."""
    missing_nodes: tuple[str, ...]
    read_as: dict[str, str]
    """The text of nodes that were matched although it differs from their label."""

    @property
    def passed(self) -> bool:
        return not self.extra and set(self.edges.values()) == {"correct"}

    @property
    def score(self) -> float:
        """Correct edges, as a share of the required and the extra ones together."""
        return list(self.edges.values()).count("correct") / (len(self.edges) + len(self.extra))

    @property
    def labels(self) -> tuple[str, ...]:
        """The statuses in an assessor's terms."""
        return tuple(_LABELS[status] for status in self.edges.values())

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "labelled_by": "model",
            "passed": self.passed,
            "score": self.score,
            "edges": [{"source": e.source, "target": e.target, "status": s} for e, s in self.edges.items()],
            "extra": [{"source": source, "target": target} for source, target in self.extra],
            "missing_nodes": self.missing_nodes,
            "read_as": self.read_as,
        }

    def __str__(self) -> str:
        lines = [f"node not found  {self.contract.by_id[node].label}" for node in self.missing_nodes]
        lines += [
            f"node read as    {text} (for {self.contract.by_id[n].label})" for n, text in self.read_as.items()
        ]
        faults = {edge: status for edge, status in self.edges.items() if status != "correct"}
        lines += [f"{s.replace('_', ' '):<16}{self.contract.describe(edge)}" for edge, s in faults.items()]
        lines += [f"{'extra':<16}{source} → {target}" for source, target in self.extra]
        correct = len(self.edges) - len(faults)
        summary = (
            f"{correct} of {len(self.edges)} required edges are correct, and {len(self.extra)} are extra"
        )
        return "\n".join([*lines, f"{summary} (model-labelled)."])


def check(reading: FigureReading, contract: Contract) -> Check:
    """The reading was made without the contract, so nothing is seen merely because it is expected."""
    found = _match(reading.names, contract)
    required = {(found[e.source], found[e.target]) for e in contract.edges if set(e.ends) <= found.keys()}
    statuses: dict[Relation, Status] = {}
    explained = set(required)
    for edge in contract.edges:
        source, target = found.get(edge.source, -1), found.get(edge.target, -1)
        arrow, opposite = (source, target), (target, source)
        if arrow in reading.arrows:
            statuses[edge] = _guard_status(edge, reading.arrows[arrow])
        elif opposite in reading.arrows and opposite not in required:
            statuses[edge] = "reversed"
            explained.add(opposite)
        else:
            statuses[edge] = "missing"
    names = [name or "(unlabelled)" for name in reading.names]
    for node, index in found.items():
        names[index] = contract.by_id[node].label
    extra = tuple((names[a], names[b]) for a, b in reading.arrows if (a, b) not in explained)
    texts = {node: reading.names[index] for node, index in found.items()}
    read_as = {
        n: text for n, text in texts.items() if _similarity(contract.by_id[n], text) < SAME_TEXT_SIMILARITY
    }
    return Check(
        contract, statuses, extra, tuple(node for node in contract.by_id if node not in found), read_as
    )


def _guard_status(edge: Relation, shown: bool | None) -> Status:
    if edge.guard is None or edge.guard.value == shown:
        return "correct"
    return "unread_guard" if shown is None else "wrong_guard"


def _match(names: Sequence[str], contract: Contract) -> dict[str, int]:
    """Pair the contract's nodes with the picture's, one to one, by their text."""
    similarity = np.array([[_similarity(node, name) for name in names] for node in contract.nodes])
    similarity[similarity < MIN_SIMILARITY] = 0
    pairs = zip(*linear_sum_assignment(-similarity), strict=True)
    return {contract.nodes[row].id: int(column) for row, column in pairs if similarity[row, column]}


def _similarity(node: Node, text: str) -> float:
    spellings = (node.label, f"{node.label} {node.mark or ''}")
    return max(SequenceMatcher(None, _letters(spelling), _letters(text)).ratio() for spelling in spellings)


def _letters(text: str) -> str:
    """What OCR gets right: no case, spacing or punctuation, unless that is all there is."""
    return re.sub(r"[\W_]", "", text.casefold()) or text
