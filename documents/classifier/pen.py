"""Drawing the figures that the classifier learns from, each in a random style."""

import random
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ...data.diagram import Box, Point

Colour = tuple[int, int, int]

WHITE = (255, 255, 255)
_FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "DejaVuSans-Bold", "STIXGeneralBol")
_WORDS = (
    "the of and is to in a for with register value input output signal clock reset data address enable mode "
    "status control memory buffer filter gain phase error time state reserved read write request valid ready "
    "core bus timer default bits field name type size count result table figure section system model loop"
)


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), size)


class Pen:
    """A blank sheet, with one font, ink and line width for all that is drawn on it."""

    def __init__(self, rng: random.Random, size: tuple[int, int] = (1300, 1100)) -> None:
        self.rng = rng
        self.image = Image.new("RGB", size, WHITE)
        self.draw = ImageDraw.Draw(self.image)
        self.font = rng.choice(_FONTS)
        self.size = rng.randint(13, 22)
        self.width = rng.choice([1, 1, 2, 2, 3])
        self.ink = rng.choice([(0, 0, 0)] * 4 + [self.colour(0, 110), self.colour(120, 200)])

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def colour(self, darkest: int = 0, lightest: int = 255) -> Colour:
        red, green, blue = (self.rng.randint(darkest, lightest) for _ in range(3))
        return red, green, blue

    def fill(self) -> Colour:
        return self.rng.choice([WHITE, WHITE, self.colour(190), self.colour(190), self.colour(30, 220)])

    def words(self, most: int = 1) -> str:
        return " ".join(self.rng.choices(_WORDS.split(), k=self.rng.randint(1, most)))

    def name(self) -> str:
        word = self.words()
        return self.rng.choice([word.title(), word.upper()[:5], self.words(2).replace(" ", "_")])

    def number(self) -> str:
        value = self.rng.randrange(1000)
        return self.rng.choice(
            [f"{value}", f"{value / 10}", f"0x{value:04X}", f"{value % 32}:0", f"{value % 2}"]
        )

    def text(
        self, at: Point, text: str, anchor: str = "mm", scale: float = 1, ink: Colour | None = None
    ) -> None:
        self.draw.text(at, text, ink or (0, 0, 0), _font(self.font, round(self.size * scale)), anchor)

    def line(self, *points: Point, ink: Colour | None = None) -> None:
        self.draw.line(points, ink or self.ink, self.width)

    def cell(
        self, box: Box, text: str = "", fill: Colour = WHITE, radius: float = 0, outlined: bool = True
    ) -> None:
        self.draw.rounded_rectangle(box, radius, fill, self.ink if outlined else None, self.width)
        letters = max(int(box.width / self.size / 0.65), 1)
        self.text(box.center, text[:letters], ink=WHITE if sum(fill) < 380 else None)

    def arrow(self, *points: Point) -> None:
        self.line(*points)
        tip = complex(*points[-1])
        back = complex(*points[-2]) - tip
        back *= (7 + 3 * self.width) / (abs(back) or 1)
        wings = [tip, tip + back * (1 + 0.35j), tip + back * (1 - 0.35j)]
        self.draw.polygon([(wing.real, wing.imag) for wing in wings], self.ink)

    def finished(self) -> Image.Image:
        return self.image.crop(ImageOps.invert(self.image).getbbox())
