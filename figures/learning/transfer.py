"""The transfer study: every frozen skill draws every new paper, and only first outputs count."""

import random
from collections.abc import Sequence
from itertools import product

from ...runtime.errors import UserError
from ..records import RuleError
from ..skill import Skill
from ..source import PaperText
from .archive import Cell, Manifest, require_distinct
from .studio import Failure, Run

MAX_CELLS = 10_000


def plan(papers: Sequence[PaperText], skills: Sequence[Skill], repetitions: int, seed: int) -> Manifest:
    """Skills are named S0, S1, ... in the order given, each once. S0 is the parent."""
    require_distinct(papers)
    if len({paper.name.casefold() for paper in papers}) < len(papers):
        raise UserError("two papers have the same file name; rename one")
    used = {paper for skill in skills for paper in skill.papers}
    if spent := [f"'{paper.name}'" for paper in papers if paper.sha256 in used]:
        raise UserError(
            f"already used to propose or select these skills, so no test of transfer: {', '.join(spent)}"
        )
    ids = {f"S{number}": id for number, id in enumerate(dict.fromkeys(skill.id for skill in skills))}
    if not 0 < len(papers) * len(ids) * repetitions <= MAX_CELLS:
        raise UserError(f"papers × skills × repetitions must be between 1 and {MAX_CELLS:,}")
    hashes = {paper.name: paper.sha256 for paper in papers}
    cells = [Cell(paper=p, skill=s, repetition=r + 1) for p, s, r in product(hashes, ids, range(repetitions))]
    random.Random(seed).shuffle(cells)
    settings = {"repetitions": repetitions, "seed": seed}
    return Manifest(kind="transfer", settings=settings, papers=hashes, skills=ids, schedule=tuple(cells))


def transfer(
    run: Run, papers: Sequence[PaperText], skills: Sequence[Skill], repetitions: int = 2, seed: int = 0
) -> dict[Cell, Failure | None]:
    """A design that is still invalid after its repair is that cell's result. It is never drawn again."""
    manifest = plan(papers, skills, repetitions, seed)
    results: dict[Cell, Failure | None] = {}
    with run.open(manifest, papers, skills) as studio:
        archive = studio.archive
        for number, cell in enumerate(manifest.schedule, 1):
            run.report(f"[{number}/{len(manifest.schedule)}] {cell.key}")
            paper, skill = (
                archive.paper(manifest.papers[cell.paper]),
                archive.skill(manifest.skills[cell.skill]),
            )
            try:
                studio.draw(cell.key, paper, skill)
                results[cell] = None
            except RuleError as error:
                results[cell] = studio.give_up(cell.key, error.problems)
    return results
