"""The built-in renderer: a contract becomes a figure, with no model or key."""

from collections.abc import Sequence

from ..contract import Contract
from ..validator import validate
from .drawio import to_drawio
from .layout import lay_out
from .paint import PNG_DPI, paint, save_figure


def render(
    contract: Contract, formats: Sequence[str], columns: int | None = None, dpi: int = PNG_DPI
) -> dict[str, bytes]:
    """The figure in each of `formats`: svg, pdf, png or drawio."""
    layout = lay_out(validate(contract), columns)
    figure = paint(contract, layout)
    return {
        name: to_drawio(contract, layout) if name == "drawio" else save_figure(figure, name, dpi)
        for name in formats
    }
