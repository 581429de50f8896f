"""The relations that each paper's figure is required to show."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...runtime.errors import UserError
from ..records import StrictRecord
from .table import read_table


class Proposition(StrictRecord):
    text: str
    name: str = ""
    blocks: tuple[str, ...] = ()


def read_propositions(path: Path, papers: Iterable[str]) -> dict[str, list[Proposition]]:
    """Each paper's propositions, in the order of their numbers. Other papers' rows are passed over."""
    numbered: dict[str, dict[int, Proposition]] = {}
    for row in read_table(path, ("paper", "relation", "proposition")):
        blocks = re.findall(r"[^\s,;]+", row.cells.get("blocks", "").lower())
        item = Proposition(text=row.text("proposition"), name=row.cells.get("name", ""), blocks=tuple(blocks))
        if (
            numbered.setdefault(row.text("paper").casefold(), {}).setdefault(row.integer("relation", 1), item)
            is not item
        ):
            raise row.error("a second proposition with this paper and number")
    found = {}
    for paper in papers:
        items = numbered.get(paper.casefold(), {})
        if not items or max(items) != len(items):
            raise UserError(f"{path}: needs propositions for '{paper}', numbered from 1 with no gap")
        found[paper] = [items[number] for number in sorted(items)]
    return found


def short_names(propositions: Sequence[Proposition]) -> list[str]:
    return [proposition.name or proposition.text for proposition in propositions]
