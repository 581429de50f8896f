"""The record of one contest between two figures."""

from statistics import mean
from typing import Literal

from .records import Stored

DIMENSIONS = ("fidelity", "coverage", "clarity", "legibility", "appearance")
"""What a judge compares, and what an assessor rates from 1 to 5."""
Winner = Literal["challenger", "incumbent", "tie"]
_POINTS = {"challenger": 1.0, "tie": 0.5, "incumbent": 0.0}


class Comparison(Stored):
    judge: str
    paper: str
    incumbent: str
    challenger: str
    orders: tuple[dict[str, Winner], dict[str, Winner]]
    """The winner overall and by dimension: with the incumbent shown first, then with it shown second."""

    @property
    def preference(self) -> float:
        return mean(_POINTS[order["overall"]] for order in self.orders)

    @property
    def challenger_wins(self) -> bool:
        return self.preference > 0.5

    @property
    def changed_by_order(self) -> list[str]:
        first, second = self.orders
        return [name for name in first if first[name] != second[name]]
