"""How a model is asked, in training and ever after."""

from ..conf.settings import settings


@settings
class PromptConfig:
    marks: bool = False
    """Number the boxes on the picture that Connection sees."""
    neighbours: bool = False
    """Tell each Connection question the nearest box on each side."""
    graph: bool = True
    """Give questions the graph as text."""
    reason: bool = True
    """Questions are answered step by step."""
    pointers: bool = False
    """Place each component's number at its box in Qwen's rotary positions, in place of coordinates."""
    candidates: bool = False
    """List the tracer's wires in each Connection question, for the model to confirm or correct."""


PLAIN_PROMPTS = PromptConfig()
