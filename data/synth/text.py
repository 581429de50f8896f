"""Labels in a small markup, set in the fonts that matplotlib bundles.

`V_{in}` and `z^{-1}` have scripts, `1//s` is a fraction, and a leading `$` asks for the mathematical face.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

# Each face has a font for letters and digits, and one for other signs, which Computer Modern lacks.
FACES = {
    "sans": ("DejaVuSans", "DejaVuSans"),
    "sans-bold": ("DejaVuSans-Bold", "DejaVuSans-Bold"),
    "serif": ("DejaVuSerif", "STIXGeneral"),
    "times": ("STIXGeneral", "STIXGeneral"),
    "times-bold": ("STIXGeneralBol", "STIXGeneral"),
    "times-italic": ("STIXGeneralItalic", "STIXGeneral"),
    "modern": ("cmr10", "STIXGeneral"),
    "modern-sans": ("cmss10", "DejaVuSans"),
}
LINE_HEIGHT = 1.2
_RUN = re.compile(r"([_^])\{([^}]*)\}|(.)")
_SCRIPT_DROP = {"": 0.0, "_": 0.22, "^": -0.38}


class Letter(NamedTuple):
    """A character, and the start of its baseline from the label's top left corner, in ems."""

    char: str
    font: str
    size: float
    x: float
    y: float


@dataclass(frozen=True)
class Lettering:
    glyphs: tuple[Letter, ...]
    width: float
    height: float
    is_fraction: bool


@lru_cache(maxsize=4096)
def typeset(markup: str, face: str, math_face: str, size: float = 1.0) -> Lettering:
    letters, signs = FACES[math_face if markup.startswith("$") else face]
    is_fraction = "//" in markup
    pitch = (LINE_HEIGHT + 0.2 * is_fraction) * size
    lines: list[tuple[list[Letter], float]] = []
    for row, line in enumerate(re.split("\n|//", markup.removeprefix("$")) if markup else ()):
        glyphs, x = [], 0.0
        for script, run, single in _RUN.findall(line):
            for char in run or single:
                font = letters if char.isascii() and char.isalnum() else signs
                scale = size * (0.7 if script else 1)
                baseline = (row + 0.5) * pitch + (0.33 + _SCRIPT_DROP[script]) * size
                glyphs.append(Letter(char, font, scale, x, baseline))
                x += _advance(font, char) * scale
        lines.append((glyphs, x))
    width = max((length for _, length in lines), default=0.0)
    centred = tuple(g._replace(x=g.x + (width - length) / 2) for line, length in lines for g in line)
    return Lettering(centred, width, len(lines) * pitch, is_fraction)


def plain(markup: str) -> str:
    """The label as a person would type it."""
    text = re.sub(r"\^\{([^}]*)\}", r"^\1", re.sub(r"_\{([^}]*)\}", r"\1", markup.removeprefix("$")))
    terms = text.replace("−", "-").replace("\n", " ").split("//")
    if len(terms) == 2:
        terms = [f"({term})" if re.search(r"(?<!\^)[-+]", term) else term for term in terms]
    return "/".join(terms)


@lru_cache(maxsize=16384)
def glyph_mask(font: str, char: str, pixels: int) -> tuple[Image.Image, int, int]:
    """A character's ink and its offset from the baseline. Setting text from these is several times faster."""
    loaded = _font(font, pixels)
    left, top, right, bottom = map(int, loaded.getbbox(char, anchor="ls"))
    mask = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(mask).text((-left, -top), char, 255, loaded, anchor="ls")
    return mask, left, top


@cache
def _advance(font: str, char: str) -> float:
    return _font(font, 100).getlength(char) / 100


@lru_cache(maxsize=512)
def _font(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    # Importing matplotlib would take longer than drawing ten diagrams.
    spec = find_spec("matplotlib")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'matplotlib'", name="matplotlib")
    path = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf"
    return ImageFont.truetype(path, pixels, layout_engine=ImageFont.Layout.BASIC)
