"""Names for components, from the text in or beside them, or else from their shape."""

from .names import OCR_VERSION, read_names

__all__ = ["OCR_VERSION", "read_names"]
