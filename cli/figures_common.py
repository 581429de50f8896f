"""What several `figures` actions need from their arguments."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.atomic import write_bytes
from ..runtime.errors import UserError

if TYPE_CHECKING:
    from ..figures.learning.studio import Run

_IMAGE_KEY = "DIAGRAMNET_IMAGE_KEY"
# A frontier model can take minutes over a paper or a picture, and a call that times out is still billed.
_TIMEOUT_SECONDS = 900


def progress(message: str) -> None:
    print(message, file=sys.stderr)


def write_outputs(files: Mapping[Path, bytes], force: bool) -> None:
    """A file that differs may hold someone's edits, so it is only replaced on request."""
    if not force and (
        taken := [str(p) for p, content in files.items() if p.exists() and p.read_bytes() != content]
    ):
        raise UserError(f"would replace {', '.join(taken)}; add --force, or choose another name")
    for path, content in files.items():
        write_bytes(path, content)


def open_run(arguments: Namespace) -> "Run":
    from ..figures.learning.designer import Method
    from ..figures.learning.ledger import Models
    from ..figures.learning.studio import Run
    from ..vlm.served import Endpoint

    text = image = None
    if arguments.model:
        text = Endpoint(arguments.model, arguments.base_url, arguments.key_variable, timeout=_TIMEOUT_SECONDS)
    if arguments.image_model:
        url = arguments.image_base_url or arguments.base_url
        # One provider's key is never sent to another.
        shared = arguments.base_url in (None, url)
        key = arguments.image_key_variable or (arguments.key_variable if shared else _IMAGE_KEY)
        image = Endpoint(arguments.image_model, url, key, timeout=_TIMEOUT_SECONDS)
    models = Models(text, image, arguments.max_tokens, arguments.temperature, arguments.image_size)
    method = Method(arguments.design, "image" if image else "builtin", arguments.scope)
    return Run(arguments.out, models, method, arguments.budget, progress)
