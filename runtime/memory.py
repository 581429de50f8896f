"""Keeping a long batch's memory flat."""

import ctypes
import sys

# Only glibc has it, and only glibc needs it: it keeps freed blocks that lie between live ones.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    """Hand freed memory back to the system."""
    if _TRIM:
        _TRIM(0)
