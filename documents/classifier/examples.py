"""The figures that the classifier learns from, as they would be cut from a page."""

import random
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageOps

from ...data.images import find_images, load_image
from ...data.synth import generate
from ..kinds import page_figures, page_numbers
from .diagrams import POSITIVES, redrawn
from .drawn import NEGATIVES
from .pen import WHITE, Pen
from .plots import plot

Example = tuple[str, bool, Image.Image]
"""Its kind, whether it is a block diagram, and its picture."""

_FIRST_SEED = 7_000_000


def examples(data: Path, seed: int = 0) -> Iterator[Example]:
    """`data` holds `train/`, `sources/` and `ams/adapt/`."""
    rng = random.Random(seed)
    for kind, is_diagram, image in _plain_examples(data, rng):
        yield kind, is_diagram, _on_a_page(image, rng)


def _plain_examples(data: Path, rng: random.Random) -> Iterator[Example]:
    for draw in NEGATIVES * 60 + POSITIVES * 100:
        pen = Pen(rng)
        draw(pen)
        yield draw.__name__, draw in POSITIVES, pen.finished()
    for _ in range(420):
        yield "plot", False, plot(Pen(rng, (1, 1)))
    for path in find_images(data / "ams" / "adapt") * 2:
        yield "schematic", False, load_image(path)
    real = find_images(data / "train" / "images")
    for path in rng.sample(real, 400):
        yield "real", True, load_image(path)
    for _ in range(60):
        yield "crowded", True, _crowded(rng.sample(real, rng.choice([2, 4, 4, 6])), Pen(rng, (1200, 800)))
    for number in range(50):
        yield "synthetic", True, generate(_FIRST_SEED + number)[0]
    for path in sorted((data / "sources").glob("*/*")):
        if path.suffix in (".png", ".svg"):
            yield from _exports(path)
        elif path.suffix == ".drawio":
            yield from _redrawn(path, rng)


def _crowded(paths: list[Path], pen: Pen) -> Image.Image:
    """Several diagrams in frames, as the units of a large chip are drawn."""
    width = pen.image.width // (len(paths) // 2)
    height = pen.image.height // 2
    for number, path in enumerate(paths):
        part = ImageOps.expand(load_image(path).resize((width - 24, height - 24), Image.Resampling.BOX), 1)
        pen.image.paste(part, (number // 2 * width + 11, number % 2 * height + 11))
    return pen.image


def _tinted(image: Image.Image, pen: Pen) -> Image.Image:
    """With a part on a coloured ground."""
    tint = Image.new("RGB", image.size, WHITE)
    corners = [round(side * pen.rng.uniform(low, low + 0.35)) for low in (0, 0.65) for side in image.size]
    ImageDraw.Draw(tint).rectangle(corners, pen.colour(130), pen.rng.choice([None, "black"]))
    return ImageChops.multiply(image, tint)


def _redrawn(path: Path, rng: random.Random) -> Iterator[Example]:
    for figure in page_figures(path, 1):
        if figure.diagram and sum(bool(edge.route) for edge in figure.diagram.edges) > 2:
            pen = Pen(rng)
            redrawn(pen, figure.diagram)
            yield "redrawn", True, pen.finished()


def _exports(path: Path) -> Iterator[Example]:
    """These are the only real pictures in the style of documentation, so each is used several times."""
    if list(page_numbers(path)) == [None]:
        [figure] = page_figures(path, None)
        if figure.diagram is None or len(figure.diagram.edges) > 1:
            yield from [("export", True, figure.image)] * 4


def _on_a_page(image: Image.Image, rng: random.Random) -> Image.Image:
    """Perhaps tinted, faded, mirrored or framed, and between lines of text."""
    image = image.copy()
    image.thumbnail((1000, 1000), Image.Resampling.BOX)
    if rng.random() < 0.15:
        image = _tinted(image, Pen(rng, (1, 1)))
    if rng.random() < 0.25:
        image = Image.blend(image, Image.new("RGB", image.size, WHITE), rng.uniform(0.2, 0.7))
    if rng.random() < 0.2:
        image = ImageOps.mirror(image)
    if rng.random() < 0.12:
        image = ImageOps.expand(ImageOps.expand(image, rng.randint(5, 30), WHITE), rng.randint(1, 2), "black")
    left, top, right, bottom = (rng.choice([8, 15, 30, 70]) for _ in range(4))
    pen = Pen(rng, (left + image.width + right, top + image.height + bottom))
    pen.image.paste(image, (left, top))
    for y, room in (top - 22, top), (pen.image.height - bottom + 22, bottom):
        if room > 20 and pen.chance(0.6):
            pen.text((rng.randint(-20, image.width // 3), y), pen.words(14).capitalize(), "lm")
    return pen.image
