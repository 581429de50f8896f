"""Seeded synthetic block diagrams, with exact labels and questions."""

from .config import SynthConfig
from .generator import generate, text_questions, write_split

__all__ = ["SynthConfig", "generate", "text_questions", "write_split"]
