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


PLAIN_PROMPTS = PromptConfig()
