"""SVG to pixels, with resvg."""

import io
import tempfile
from pathlib import Path
from typing import Any

import resvg_py
from PIL import Image, ImageFont

from ..runtime.errors import UserError

_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")


def render_svg(svg: str, **options: Any) -> Image.Image:
    """`options` are resvg's. It would open the files that `svg` names, so that must name none."""
    # resvg leaves out text whose font is missing. Pillow's own font is on every machine.
    font: Any = ImageFont.load_default(12)
    families = {f"{name}_family": font.getname()[0] for name in _GENERIC_FAMILIES}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fallback.ttf")
        file.write_bytes(font.font_bytes)
        try:
            png = resvg_py.svg_to_bytes(svg, font_files=[str(file)], dpi=96, **families, **options)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Rust is no `Exception`.
            raise UserError(f"not a readable SVG: {error}") from error
    return Image.open(io.BytesIO(png))
