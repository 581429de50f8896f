"""From a picture to a graph and answers: the Perception, Reasoning and Knowledge agents."""

from ..runtime.offline import disable_telemetry

disable_telemetry()

from .agents import Result, Workflow  # noqa: E402
from .api import recognize  # noqa: E402
from .build import build_workflow, open_workflow  # noqa: E402
from .options import Options  # noqa: E402
from .solving import solve  # noqa: E402

__all__ = ["Options", "Result", "Workflow", "build_workflow", "open_workflow", "recognize", "solve"]
