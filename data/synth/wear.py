"""What printing, scanning and screenshots do to a figure. Nothing here moves a pixel."""

import io
from random import Random

import numpy as np
from PIL import Image, ImageFilter, ImageOps


def wear(image: Image.Image, em: float, rng: Random) -> Image.Image:
    effect = rng.choices((None, _soften, _photocopy, _fade, _compress, _darken), (56, 12, 8, 9, 11, 4))[0]
    if effect is _photocopy and em < 17:  # Nobody could read the names.
        effect = _fade
    return effect(image, rng) if effect else image


def _soften(image: Image.Image, rng: Random) -> Image.Image:
    return image.filter(ImageFilter.BoxBlur(rng.uniform(0.3, 0.9)))


def _grain(image: Image.Image, rng: Random, strength: int) -> np.ndarray:
    grey = np.asarray(_soften(image.convert("L"), rng), dtype=np.int16)
    return grey + np.random.default_rng(rng.getrandbits(32)).integers(
        -strength, strength, grey.shape, np.int16
    )


def _photocopy(image: Image.Image, rng: Random) -> Image.Image:
    # Thresholding would blacken a filled block, and the name in it.
    if image.mode != "L":
        return image.convert("L")
    return Image.fromarray(_grain(image, rng, 30) > rng.randint(175, 205))


def _fade(image: Image.Image, rng: Random) -> Image.Image:
    grey = Image.fromarray(_grain(image, rng, 10).clip(0, 255).astype(np.uint8))
    ink, paper = rng.randint(50, 130), rng.randint(228, 255)
    return ImageOps.colorize(grey, (ink, ink, ink), (paper, paper, paper - rng.choice((0, 0, 14))))


def _compress(image: Image.Image, rng: Random) -> Image.Image:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=rng.randint(20, 65))
    return Image.open(buffer)


def _darken(image: Image.Image, rng: Random) -> Image.Image:
    return ImageOps.colorize(image.convert("L"), "#f0f0f0", rng.choice(("black", "#1e1e1e", "#0d1b33")))
