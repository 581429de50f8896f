"""The stages. Each is a module of this package that ends in `STAGE = Stage(...)`, and one line below.

Nothing heavy is imported here: `diagramnet --help` and `status` read this list.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .stage import Stage


class Listed(NamedTuple):
    help: str | None = None
    """What `diagramnet --help` says of its command. With none, it runs only when another stage needs it."""
    in_pipeline: bool = False


STAGES = {
    "synth": Listed("Generate synthetic diagrams"),
    "samples": Listed(),
    "base": Listed(),
    "detector": Listed("Train the component detector", in_pipeline=True),
    "tracer": Listed("Train the wire tracer"),
    "sft": Listed("Fine-tune the vision-language model", in_pipeline=True),
    "mine": Listed("Select hard samples", in_pipeline=True),
    "grpo": Listed("Reinforce the model on the hard samples", in_pipeline=True),
    "lora": Listed("Train one adapter for each task", in_pipeline=True),
    "eval": Listed("Run a trained model on a split and score it", in_pipeline=True),
}
"""In running order."""

COMMANDS = {name: entry.help for name, entry in STAGES.items() if entry.help}
PIPELINE = [name for name, entry in STAGES.items() if entry.in_pipeline]


def load_stage(name: str) -> "Stage":
    return import_module(f".{name}", __package__).STAGE
