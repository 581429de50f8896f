"""Choose the questions for a drawing, or for a system that is only described."""

from random import Random

from ...diagram import Diagram, Question
from ..drawing import Drawing
from ..plan import Plan
from ..text import plain
from .domains import domain_problems
from .problem import pose, speaking
from .roles import PURPOSES, role_problem
from .structure import structure_problems


def about_drawing(
    drawing: Drawing, diagram: Diagram, count: int, language: str, rng: Random
) -> tuple[Question, ...]:
    """Up to `count` different questions. Two of the domain's own come first, where it has them."""
    plan, say = drawing.plan, speaking(language)
    legible = {
        component.name: block
        for component, block in zip(diagram.components, drawing.blocks(), strict=True)
        if component.name == plain(block.text or block.caption)
    }
    domain = domain_problems(plan.family, plan.facts, say, rng)
    if "linear" in plan.facts:
        from .transfer import transfer_problem  # sympy takes a second to import

        domain.append(transfer_problem(plan, say))
    general = list(structure_problems(diagram, list(legible), say, rng))
    general += [role_problem(name, b.role, say, rng) for name, b in legible.items() if b.role in PURPOSES]
    rng.shuffle(domain)
    general += domain[2:]
    rng.shuffle(general)
    posed = (pose(problem, say, rng, pictured=True) for problem in domain[:2] + general)
    return tuple(filter(None, posed))[:count]


def about_plan(plan: Plan, language: str, rng: Random) -> Question | None:
    """A question that states its own numbers, if the plan has any."""
    say = speaking(language)
    problems = domain_problems(plan.family, plan.facts, say, rng)
    return pose(rng.choice(problems), say, rng, pictured=False) if problems else None
