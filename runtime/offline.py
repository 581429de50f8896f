"""Diagrams are often proprietary, so no library may report on its use."""

import os

_SWITCHES = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "VLLM_NO_USAGE_STATS": "1",
    "WANDB_ERROR_REPORTING": "false",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_OFFLINE": "1",
}


def disable_telemetry() -> None:
    """Call before importing the libraries, which read these once. A value set by the user stands."""
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
