"""Two ways to say which of two figures is better: ask a model, or read the figures back."""

from collections.abc import Sequence
from typing import Annotated, Literal

from PIL import Image

from ..check import check
from ..contract import Contract
from ..reading import FigureReader
from ..records import Keyword, StrictRecord
from ..selection import DIMENSIONS, Winner
from ..source import PaperText
from .asking import Asker, paper_part, parse_reply

Orders = tuple[dict[str, Winner], dict[str, Winner]]
_Choice = Annotated[Literal["first", "second", "tie"], Keyword]

_ROLE = "You judge two figures of the same method against its paper. Their order means nothing."
_TASK = """\
Say which figure is better in each respect:
- fidelity: what it shows is what the paper says
- coverage: it shows all the relations that the method depends on
- clarity: each route and its condition can be followed in one way only
- legibility: its text can be read at the width of a page
- appearance: it is fit to print
- overall: with fidelity and coverage weighing most

Answer with one JSON object that has these six keys, each with the value "first", "second" or "tie"."""


class _Verdict(StrictRecord):
    fidelity: _Choice
    coverage: _Choice
    clarity: _Choice
    legibility: _Choice
    appearance: _Choice
    overall: _Choice


def judge_by_model(
    asker: Asker, key: str, paper: PaperText, incumbent: Image.Image, challenger: Image.Image
) -> Orders:
    images = {"incumbent": incumbent, "challenger": challenger}

    def shown(first: Winner, second: Winner) -> dict[str, Winner]:
        parts = [paper_part(paper), "First figure:", images[first], "Second figure:", images[second], _TASK]
        verdict = asker.text(f"{key}.{first}-first", _ROLE, parts, lambda reply: parse_reply(_Verdict, reply))
        identity: dict[str, Winner] = {"first": first, "second": second, "tie": "tie"}
        return {name: identity[getattr(verdict, name)] for name in (*DIMENSIONS, "overall")}

    return shown("incumbent", "challenger"), shown("challenger", "incumbent")


def judge_by_check(
    reader: FigureReader, images: Sequence[Image.Image], contracts: Sequence[Contract]
) -> Orders:
    """The incumbent, then the challenger. Each is scored alone, so order cannot matter."""
    incumbent, challenger = (
        check(reader.read(image), contract).score for image, contract in zip(images, contracts, strict=True)
    )
    winner: Winner = (
        "tie" if challenger == incumbent else "challenger" if challenger > incumbent else "incumbent"
    )
    return {"overall": winner}, {"overall": winner}
