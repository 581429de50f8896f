"""Required-relation accuracy and the continuation gate, in exact fractions: a gain of 10 points passes."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from statistics import mean

from ...runtime.errors import UserError
from .labels import Assessment

MIN_GAIN = Fraction(1, 10)


def accuracy(unit: Assessment) -> Fraction:
    """Every label but `correct` stays in the denominator."""
    return Fraction(unit.labels.count("correct"), len(unit.labels))


class Matrix:
    """Skills × papers, each cell holding its repetitions."""

    def __init__(self, units: Sequence[Assessment], parent: str | None = None) -> None:
        self.units = units
        self.papers = list(dict.fromkeys(unit.paper for unit in units))
        self.skills = list(dict.fromkeys(unit.skill for unit in units))
        self.cells: dict[tuple[str, str], list[Assessment]] = defaultdict(list)
        for unit in sorted(units, key=lambda unit: unit.repetition):
            self.cells[unit.skill, unit.paper].append(unit)
        for skill in self.skills:
            if absent := [paper for paper in self.papers if (skill, paper) not in self.cells]:
                raise UserError(f"{skill} has no figure for {absent[0]}; every skill needs every paper")
        named = [skill for skill in self.skills if parent is None or skill.casefold() == parent.casefold()]
        if not named:
            raise UserError(f"the parent '{parent}' is not one of the skills: {', '.join(self.skills)}")
        self.parent = named[0]

    def paper_mean(self, skill: str, paper: str) -> Fraction:
        return mean(map(accuracy, self.cells[skill, paper]))

    def macro(self, skill: str) -> Fraction:
        return mean(self.paper_mean(skill, paper) for paper in self.papers)

    def gain(self, skill: str) -> Fraction:
        return self.macro(skill) - self.macro(self.parent)

    def objections(self, skill: str) -> list[str]:
        """Why the skill fails the gate. Whatever is uncertain is counted against it."""
        found = ["gain under 10 points"] if self.gain(skill) < MIN_GAIN else []
        for paper in self.papers:
            ours, parents = self.cells[skill, paper], self.cells[self.parent, paper]
            if self.paper_mean(skill, paper) < self.paper_mean(self.parent, paper):
                found.append(f"less accurate on {paper}")
            if _error_rate(ours, "yes", "uncertain") > _error_rate(parents, "yes"):
                certain = _error_rate(ours, "yes") > _error_rate(parents, "yes", "uncertain")
                found.append(f"{'more' if certain else 'possibly more'} central errors on {paper}")
            if _unsupported(ours) > _unsupported(parents):
                found.append(f"more unsupported relations on {paper}")
            elif any(unit.unsupported is None for unit in ours):
                found.append(f"possibly more unsupported relations on {paper}")
        return found

    def summary(self) -> dict[str, dict[str, float | bool]]:
        return {
            skill: {
                "macro": round(float(100 * self.macro(skill)), 2),
                "passes_gate": not self.objections(skill),
            }
            for skill in self.skills
        }


def _error_rate(units: Sequence[Assessment], *statuses: str) -> Fraction:
    return Fraction(sum(unit.central_error in statuses for unit in units), len(units))


def _unsupported(units: Sequence[Assessment]) -> Fraction:
    return Fraction(sum(unit.unsupported or 0 for unit in units), len(units))
