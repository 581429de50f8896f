"""Names for components, from the text in or beside them, or else from their shape."""

from ..runtime.offline import disable_telemetry

disable_telemetry()

from .names import OCR_VERSION, read_names  # noqa: E402
from .page import read_lines  # noqa: E402

__all__ = ["OCR_VERSION", "read_lines", "read_names"]
