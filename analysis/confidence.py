"""How sure a reading must be. What a person made or checked is always sure."""

from ..data.diagram import Component, Edge, Port
from .printed import printed_gain

# Nothing is computed from a reading below these confidences. They were chosen on validation diagrams.
SURE_COMPONENT = 0.7
SURE_SHAPE = 0.6  # a block, a triangle or a symbol
SURE_KIND = 0.9  # a sum or a product, which may both be a crossed circle
SURE_TEXT = 0.7
SURE_WIRE = 0.8
SURE_SIGN = 0.9
SURE_PORT = 0.9


def is_below(item: Component | Edge | Port, confidence: float | None, least: float) -> bool:
    return item.author != "person" and confidence is not None and confidence < least


def has_doubtful_kind(component: Component) -> bool:
    least = SURE_KIND if component.kind in ("sum", "product") else SURE_SHAPE
    return is_below(component, component.kind_confidence, least)


def is_misread(component: Component) -> bool:
    """Whether its text is doubtful. A gain that differs from the text is someone's correction."""
    if component.kind == "sum" or not is_below(component, component.text_confidence, SURE_TEXT):
        return False
    return component.gain in ("", printed_gain(component.text), printed_gain(component.caption))
