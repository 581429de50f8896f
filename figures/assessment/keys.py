"""Which figure of an assessment page is which. The keys stay in the run's folder, away from the assessor."""

import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from pydantic import Field

from ..learning.archive import Cell
from ..records import Stored, digest, read_record, write_record
from .propositions import Proposition
from .study import Study


class Key(Stored):
    figures: dict[str, Cell]
    """By the name that the page shows."""
    propositions: dict[str, list[Proposition]]
    pictures: dict[str, str] = Field(default_factory=dict)
    """The hash of each figure, by the same name. The first release did not record it."""

    @property
    def package(self) -> str:
        """The page's id. It covers the shuffle, so that answers can never meet another page's key."""
        figures = [(name, cell.key, self.pictures.get(name)) for name, cell in self.figures.items()]
        texts = {paper: [item.text for item in items] for paper, items in self.propositions.items()}
        return digest(json.dumps([figures, texts]))[:16]

    def shows_figures_of(self, study: Study) -> bool:
        if set(self.figures.values()) != study.figures.keys():
            return False
        return all(study.figures[self.figures[name]].sha256 == seen for name, seen in self.pictures.items())


class Origin(TypedDict):
    """Where the answers about one figure stand in another page's answers."""

    figure: str
    relations: list[int | None]
    """For each proposition, its position there. None if that page worded it differently."""


def read_keys(study: Study) -> dict[str, Key]:
    """The key of every page that has been built for these figures, by the page's id."""
    keys = {path.stem: read_record(Key, path) for path in sorted(_folder(study).glob("[!.]*.json"))}
    return {package: key for package, key in keys.items() if key.shows_figures_of(study)}


def write_key(study: Study, propositions: Mapping[str, list[Proposition]]) -> Key:
    """The figures are shuffled once, and keep their names when the page is built again."""
    earlier = next(iter(read_keys(study).values()), None)
    figures = earlier.figures if earlier else _shuffled(study)
    pictures = {name: study.figures[cell].sha256 for name, cell in figures.items()}
    key = Key(figures=figures, propositions=dict(propositions), pictures=pictures)
    write_record(_folder(study) / f"{key.package}.json", key)
    return key


def origins(key: Key, other: Key) -> dict[str, Origin]:
    """How the page of `key` takes over answers that were given on the page of `other`."""
    other_names = {cell: name for name, cell in other.figures.items()}
    return {
        name: Origin(
            figure=other_names[cell],
            relations=_positions(key.propositions[cell.paper], other.propositions[cell.paper]),
        )
        for name, cell in key.figures.items()
    }


def _folder(study: Study) -> Path:
    return study.archive.path / "keys"


def _shuffled(study: Study) -> dict[str, Cell]:
    cells = random.SystemRandom().sample(list(study.figures), len(study.figures))
    cells.sort(key=lambda cell: list(study.papers).index(cell.paper))
    return {f"Figure {number}": cell for number, cell in enumerate(cells, 1)}


def _positions(wanted: Sequence[Proposition], among: Sequence[Proposition]) -> list[int | None]:
    places: dict[str, list[int]] = {}
    for position, proposition in enumerate(among):
        places.setdefault(proposition.text, []).append(position)
    return [places[item.text].pop(0) if places.get(item.text) else None for item in wanted]
