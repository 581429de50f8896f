"""The one image loader: by content, upright, and composited on white."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..runtime.errors import UserError

ImageSource = str | Path | bytes | Image.Image | np.ndarray


def load_image(source: ImageSource) -> Image.Image:
    """The picture as an RGB image."""
    if isinstance(source, np.ndarray):
        image = Image.fromarray(source)
    elif isinstance(source, Image.Image):
        image = source
    else:
        try:
            image = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
        except OSError as error:
            raise UserError(f"{source}: not a readable image") from error
    image = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
