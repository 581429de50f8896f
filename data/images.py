"""The one image loader: by content, upright, and with its transparency filled."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ..runtime.errors import UserError
from .files import find_files, read_bytes

ImageSource = str | Path | bytes | Image.Image | np.ndarray

MAX_PIXELS = 80_000_000
MAX_IMAGE_BYTES = 300_000_000
MAX_ASPECT = 200

register_heif_opener(thumbnails=False)

_SUFFIXES = {
    "PNG": ".png",
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "WEBP": ".webp",
    "TIFF": ".tif .tiff",
    "BMP": ".bmp",
    "GIF": ".gif",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
    "JPEG2000": ".jp2",
    "PPM": ".pbm .pgm .ppm .pnm",
}
IMAGE_SUFFIXES = frozenset(" ".join(_SUFFIXES.values()).split())
_SIDEWAYS = {5, 6, 7, 8}  # EXIF orientations
_DARK_BACKDROP = (32, 32, 32)
_SHORT_SIDE = 2000  # Up to this length, any shape is quick to read.


def load_image(source: ImageSource, frame: int | None = None) -> Image.Image:
    """The picture as a new RGB image. An array is height × width, with grey, RGB or RGBA last.

    `frame` is one of a file's `image_frames`.
    """
    if isinstance(source, np.ndarray):
        return _opaque(_from_array(source))
    if isinstance(source, Image.Image):
        _check_size(source.size, "image")
        return _opaque(ImageOps.exif_transpose(source))
    with _opened(source) as image:
        if frame is not None:
            image.seek(frame)
            _check_size(image.size, str(source))
        ImageOps.exif_transpose(image, in_place=True)
        return _opaque(image)


def image_frames(path: Path) -> list[int]:
    """The frames that are pages, the main one first. Those of an animation are not, nor are previews."""
    with _opened(path) as image:
        frames = [image.tell()]
        if image.format not in {"TIFF", "HEIF"}:
            return frames
        for frame, page in enumerate(ImageSequence.Iterator(image)):
            is_preview = page.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
            if frame != frames[0] and not is_preview:
                frames.append(frame)
        return frames


def image_texts(path: Path) -> dict[str, str]:
    """The notes in a file's header, such as a PNG's text chunks."""
    with _opened(path) as image:
        return {str(key): text for key, text in image.info.items() if isinstance(text, str)}


def image_size(source: str | Path | bytes) -> tuple[int, int]:
    """Width and height of the upright picture, from its header alone."""
    with _opened(source) as image:
        # PNG's own `getexif` decodes the pixels, and TIFF reports its upright size already.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        sideways = orientation in _SIDEWAYS and image.format != "TIFF"
        return (image.height, image.width) if sideways else image.size


def encode_image(image: Image.Image, form: str = "PNG", **options: int) -> bytes:
    """The content of an image file. `options` are Pillow's for that format."""
    content = io.BytesIO()
    image.save(content, form, **options)
    return content.getvalue()


def find_images(folder: Path, *, recursive: bool = True) -> list[Path]:
    return find_files(folder, IMAGE_SUFFIXES, recursive=recursive)


@contextmanager
def _opened(source: str | Path | bytes) -> Iterator[Image.Image]:
    name = "image" if isinstance(source, bytes) else str(source)
    content = source if isinstance(source, bytes) else read_bytes(Path(source), MAX_IMAGE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=list(_SUFFIXES))
        with image:
            _check_size(image.size, name)
            yield image
    except UserError:
        raise
    except Image.DecompressionBombError as error:
        raise UserError(f"{name}: over the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise UserError(f"{name}: not a readable image ({', '.join(_SUFFIXES)})") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UserError(f"{name}: not a readable image: {error}") from error


def _check_size(size: tuple[int, int], name: str) -> None:
    width, height = size
    if width * height > MAX_PIXELS:
        raise UserError(f"{name}: {width}×{height} is over the limit of {MAX_PIXELS:,} pixels")
    if not width * height:
        raise UserError(f"{name}: has no pixels")
    if max(size) > max(MAX_ASPECT * min(size), _SHORT_SIDE):
        raise UserError(f"{name}: {width}×{height} is a sliver, over the limit of {MAX_ASPECT} to 1")


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.dtype.kind not in "buif" or pixels.ndim < 2 or pixels.shape[2:] not in {(), (2,), (3,), (4,)}:
        raise UserError(
            f"an image array holds numbers, height × width (× up to 4 channels); "
            f"this one is {pixels.dtype} of shape {pixels.shape}"
        )
    _check_size((pixels.shape[1], pixels.shape[0]), "image array")
    return Image.fromarray(_eight_bit(pixels))


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    """Other types do not say which value is white: take the first of 1, 255 and 65,535 that fits."""
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0)
    peak = float(values.max())
    # Resampling overshoots white a little.
    white = next((level for level in (1, 255, 65_535) if peak <= 1.5 * level), peak)
    values *= 255 / white
    return values.round(out=values).clip(0, 255, out=values).astype(np.uint8)


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        pixels = np.asarray(image)
        grey = _eight_bit(pixels)
        if "transparency" in image.info:
            grey[pixels == image.info["transparency"]] = 255
        image = Image.fromarray(grey)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        flat = Image.new("RGB", image.size, _backdrop(layer))
        flat.paste(layer, mask=layer)
        return flat
    flat = image.convert("RGB")
    flat.info = {}  # a CMYK or grey colour profile would be saved with the RGB pixels
    return flat


def _backdrop(layer: Image.Image) -> tuple[int, int, int]:
    """White, unless the strokes that stand free on the transparency are too light to show on it."""
    alpha = np.asarray(layer.getchannel("A"))
    if alpha.min() > 0:
        return 255, 255, 255
    import cv2  # Late, as most commands meet no transparency.

    widest_stroke = max(7, max(layer.size) // 100)
    drawn = (alpha > 96).astype(np.uint8)
    strokes = cv2.morphologyEx(drawn, cv2.MORPH_TOPHAT, np.ones((widest_stroke, widest_stroke), np.uint8))
    tones = np.asarray(layer.convert("L"))[strokes > 0]
    is_light = (tones > 210).sum() > max((tones < 100).sum(), 10 * widest_stroke)
    return _DARK_BACKDROP if is_light else (255, 255, 255)
