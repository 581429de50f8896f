"""What a user can choose about the workflow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ..runtime.errors import UserError

Reasoner = Literal["tracer", "vlm", "hybrid", "one_pass", "end_to_end"]
Names = Literal["ocr", "vlm", "none"]


@dataclass(frozen=True)
class Options:
    model: str | Path | None = None
    """A run folder, a model folder or a hub id; with `base_url`, the name that the server knows."""
    base_url: str | None = None
    reasoner: Reasoner | None = None
    """None is `vlm` if the model is a trained run's or has nothing else to do, and otherwise `tracer`."""
    names: Names = "ocr"
    marks: bool | None = None
    """None draws numbered marks unless the model was trained without them."""
    reason: bool | None = None
    """None asks for steps before an answer unless the model was trained without them."""
    votes: int = 1
    detector: str | Path | None = None
    """An ONNX file, a run folder or "shipped". None takes the run's of `model`, or else the shipped one."""
    tracer: str | Path | None = None
    key_variable: str = "OPENAI_API_KEY"
    concurrency: int = 8
    cache: bool = True
    threads: int | None = None
    neighbours: bool | None = None
    """None names each component's nearest boxes only if the model was trained so."""

    def __post_init__(self) -> None:
        for name, allowed in (("reasoner", get_args(Reasoner)), ("names", get_args(Names))):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise UserError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        if self.votes < 1:
            raise UserError(f"votes must be at least 1, not {self.votes}")
        if self.base_url and not self.model:
            raise UserError(f"--base-url needs --model, the name of a model that {self.base_url} serves")
