"""A label as the review page holds it, and what follows from it while it is being edited."""

import re
from dataclasses import replace
from typing import Any

from pydantic import Field

from ..data.diagram import Diagram
from ..data.native import ComponentRecord, NativeFile, to_native
from ..data.schema import MAX_COMPONENTS, Record
from ..reader import gain_of
from .maths import formula

# The page has fields where `solve` has flags.
_ADVICE_ON_FLAGS = re.compile(r"; (?:give|name|choose) [a-z ]* with --.*")


class EditedComponent(ComponentRecord):
    gain_from_text: bool = Field(default=False, exclude=True)
    """A person has changed the text, so the gain must follow."""


class EditedLabel(NativeFile):
    components: list[EditedComponent] = Field(max_length=MAX_COMPONENTS)  # pyright: ignore[reportIncompatibleVariableOverride]

    def to_diagram(self, size: tuple[int, int] | None = None) -> Diagram:
        diagram = super().to_diagram(size)
        components = tuple(
            replace(component, gain=gain_of(component)) if record.gain_from_text else component
            for record, component in zip(self.components, diagram.components, strict=True)
        )
        return replace(diagram, components=components)


class LabelEdit(Record):
    """What the page sends. Each request reads the fields that it needs."""

    label: EditedLabel
    revision: str = ""
    format: str = "json"


def page_label(diagram: Diagram) -> dict[str, Any]:
    """The native form, less the lists that repeat the edges."""
    label = to_native(diagram)
    for component in label["components"]:
        del component["inputs"], component["outputs"]
    return label


def analyse(diagram: Diagram) -> dict[str, Any]:
    """The gains and, if most blocks have one, the transfer functions or what stands in their way."""
    gains = {component.name: component.gain for component in diagram.components if component.gain}
    blocks = [component for component in diagram.components if component.kind != "sum"]
    is_linear = bool(gains) and 2 * len(gains) >= len(blocks)
    result = {"gains": gains, "is_linear": is_linear, "rows": [], "problem": ""}
    return result | _solution(diagram) if is_linear else result


def _solution(diagram: Diagram) -> dict[str, Any]:
    from ..analysis.notation import to_latex
    from ..analysis.system import Unsolvable
    from ..analysis.transfer import transfer_functions

    try:
        functions = transfer_functions(diagram)
    except Unsolvable as error:
        return {"problem": "\n".join(_ADVICE_ON_FLAGS.sub("", reason) for reason in error.reasons)}
    return {"rows": [f.row() | {"maths": [formula(to_latex(f.tree)) or f.expression]} for f in functions]}
