"""What a diagram says: its texts, gains, kinds, captions, signs, ports and signal names."""

from ..runtime.offline import disable_telemetry

disable_telemetry()

from .diagrams import OCR_VERSION, Reader, read_names  # noqa: E402
from .names import gain_of, name_of  # noqa: E402
from .page import read_lines  # noqa: E402

__all__ = ["OCR_VERSION", "Reader", "gain_of", "name_of", "read_lines", "read_names"]
