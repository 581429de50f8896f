"""A figure's diagram: from its file where that knows, and otherwise from its pixels."""

from dataclasses import replace

from ..data.diagram import Component, Diagram
from ..data.order import with_unique_names
from ..documents.classifier.infer import diagram_chance
from ..documents.figure import Figure
from ..documents.lettering import with_exact_text
from ..reader import gain_of, name_of
from .agents import Result, Workflow

_WORTH_READING = 0.1
_SURE_EDGE = 0.9


def read_figure(workflow: Workflow, figure: Figure, named: bool = True) -> Result | None:
    """None for a figure from a page that is no block diagram. Unless `named`, components are C1, C2, ..."""
    if figure.diagram:
        diagram = _completed(figure.diagram)
        return Result(diagram if named else with_unique_names(diagram, [""] * len(diagram.components)))
    chance = diagram_chance(figure.image) if figure.may_be_anything else 1
    if chance < _WORTH_READING:
        return None
    result = workflow.run(figure.image)
    if figure.may_be_anything and not _is_confirmed(result, chance):
        return None
    if figure.words and named:
        return replace(result, diagram=_completed(with_exact_text(result.diagram, figure)))
    return result


def _is_confirmed(result: Result, chance: float) -> bool:
    """Where the classifier doubts, two sure wires decide. Grid lines and leaders are traced with less."""
    if chance >= 0.5:
        return len(result.diagram.components) > 1 or bool(result.unanswered)
    return sum((edge.confidence or 0) >= _SURE_EDGE for edge in result.diagram.edges) > 1


def _completed(diagram: Diagram) -> Diagram:
    """With the names and gains that follow from a file's texts."""
    return with_unique_names(replace(diagram, components=tuple(map(_named, diagram.components))))


def _named(component: Component) -> Component:
    if component.name and component.text_confidence != 1:
        return component
    return replace(component, name=component.name or name_of(component) or "Block", gain=gain_of(component))
