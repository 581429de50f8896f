"""Seeded synthetic block diagrams, with exact labels and questions."""

from .config import SynthConfig
from .generator import generate, write_split

__all__ = ["SynthConfig", "generate", "write_split"]
