"""How sure a reading must be. What a person made or checked is always sure."""

from ..data.diagram import Component, Edge, Port
from .printed import printed_gain

# Nothing is computed from a reading below these confidences.
SURE_COMPONENT = 0.5
SURE_KIND = 0.6
SURE_TEXT = 0.5
SURE_WIRE = 0.8
SURE_SIGN = 0.8
SURE_PORT = 0.6


def is_below(item: Component | Edge | Port, confidence: float | None, least: float) -> bool:
    return item.author != "person" and confidence is not None and confidence < least


def is_misread(component: Component) -> bool:
    """Whether its text is doubtful. A gain that differs from the text is someone's correction."""
    if component.kind == "sum" or not is_below(component, component.text_confidence, SURE_TEXT):
        return False
    return component.gain in ("", printed_gain(component.text), printed_gain(component.caption))
