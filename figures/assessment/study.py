"""A finished transfer run, as an assessor meets it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...runtime.errors import UserError
from ..check import check
from ..contract import Contract
from ..learning.archive import Archive, Cell
from ..learning.studio import DrawnFigure, find_figure, has_failed, load_figure
from ..reading import FigureReader
from ..validator import validate
from .labels import Assessment


class Study:
    def __init__(self, run: Path) -> None:
        self.archive = Archive(run)
        self.manifest = self.archive.manifest("transfer")
        self.papers = {name: self.archive.paper(sha256) for name, sha256 in self.manifest.papers.items()}
        papers, skills = list(self.papers), list(self.manifest.skills)
        self.cells = sorted(
            self.manifest.schedule, key=lambda c: (papers.index(c.paper), skills.index(c.skill), c.repetition)
        )
        self.figures: dict[Cell, DrawnFigure] = {}
        for cell in self.cells:
            if figure := find_figure(self.archive, cell.key):
                self.figures[cell] = figure
            elif not has_failed(self.archive, cell.key):
                raise UserError(
                    f"{run}: {cell.key} is not drawn yet; repeat the transfer command to resume it"
                )


def undrawn(cell: Cell, relations: int) -> Assessment:
    """A failed design shows nothing. Leaving it out would reward a skill for failing."""
    labels = ("omitted",) * relations
    return Assessment(
        cell.paper, cell.skill, cell.repetition, labels, "uncertain", 0, notes="no figure was drawn"
    )


def assess_by_check(
    study: Study, contracts: Sequence[Contract], report: Callable[[str], None]
) -> list[Assessment]:
    """Model-labelled rows, with one relation for each edge of the paper's contract."""
    by_source = {contract.source.sha256: contract for contract in contracts if contract.source}
    references = {}
    for name, paper in study.papers.items():
        if paper.sha256 not in by_source:
            raise UserError(f"none of the contracts is bound to the paper '{name}'")
        references[name] = validate(by_source[paper.sha256], paper, study.manifest.settings["scope"])
    reader, units = FigureReader(), []
    for number, cell in enumerate(study.cells, 1):
        report(f"[{number}/{len(study.cells)}] {cell.key}")
        if cell not in study.figures:
            units.append(undrawn(cell, len(references[cell.paper].edges)))
            continue
        result = check(reader.read(load_figure(study.archive, study.figures[cell])), references[cell.paper])
        # Whether a fault changes the central mechanism is more than the check can tell.
        central_error = "no" if result.passed else "uncertain"
        unit = (cell.paper, cell.skill, cell.repetition, result.labels, central_error, len(result.extra))
        units.append(Assessment(*unit, labelled_by="model"))
    return units
