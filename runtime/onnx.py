"""ONNX Runtime sessions for the built-in models."""

from pathlib import Path
from typing import TYPE_CHECKING

from .errors import UserError
from .offline import disable_telemetry

if TYPE_CHECKING:
    import onnxruntime


def open_session(weights: Path, threads: int | None = None) -> "onnxruntime.InferenceSession":
    if not weights.is_file():
        raise UserError(f"{weights}: no such weights file")
    disable_telemetry()
    import onnxruntime  # Only now, as it reads the switch when imported.

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    # Both keep memory for every size of input that they have seen, and no two pictures have the same.
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    # Several models take turns, so one's idle threads must not spin on the next one's cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its exceptions share no base class.
        raise UserError(f"{weights}: not an ONNX model ({error})") from error
