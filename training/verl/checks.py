"""What must hold for verl to run, checked before any stage starts. It loads no model library."""

import shutil
from pathlib import Path

from ...conf.cluster import VerlConfig
from ...runtime import ranks
from ...runtime.errors import UserError
from ..settings import Config

SCHEDULES = {"constant": "constant", "constant_with_warmup": "constant", "cosine": "cosine"}
"""verl's name for each of ours that it has."""

_CHECKOUT_PYTHON = Path(__file__).parents[2] / "environments" / "verl" / ".venv" / "bin" / "python"


def verl_python(config: VerlConfig) -> Path:
    # Not resolved: a virtual environment's interpreter is a link out of it.
    python = Path(config.python).expanduser().absolute() if config.python else _CHECKOUT_PYTHON
    if shutil.which(python) is None:
        raise UserError(
            f"verl's environment has no interpreter at {python}. In a checkout, run "
            "`uv sync --frozen --project environments/verl --extra gpu`, or set verl.python."
        )
    return python


def check_verl(config: Config) -> None:
    """verl would pass over the settings refused here in silence."""
    grpo = config.grpo
    if ranks.world_size() > 1:
        raise UserError("verl starts its own workers: run grpo.backend=verl without torchrun")
    if grpo.schedule not in SCHEDULES:
        raise UserError(f"verl has no {grpo.schedule} schedule: set grpo.schedule to constant or cosine")
    if grpo.freeze_vision:
        raise UserError("verl always trains the vision tower: set grpo.freeze_vision=false")
    if set(grpo.task_weights.values()) - {1.0}:
        raise UserError("verl weighs all tasks alike: leave grpo.task_weights at 1, and mix with mine.shares")
    verl_python(config.verl)
