"""The pixels that the text network reads: ink on black, at a standard size of letter."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..data.contrast import rescale
from ..data.diagram import Box

LETTER_HEIGHT = 14
MAX_CROP_PIXELS = 40_000
MAX_CROP_SIDE = 480
INKED = 110
_MIN_CONTRAST = 60


@dataclass(frozen=True)
class Crop:
    ink: np.ndarray
    """At the picture's own resolution, from 0 for paper to 255 for ink."""
    letter_height: float
    corner: tuple[int, int] = (0, 0)
    """Where it lies in the picture."""

    def scale(self, zoom: float = 1.0) -> float:
        largest = min(np.sqrt(MAX_CROP_PIXELS / self.ink.size), MAX_CROP_SIDE / max(self.ink.shape))
        return zoom * min(LETTER_HEIGHT / self.letter_height, float(largest))

    def pixels(self, zoom: float = 1.0) -> np.ndarray:
        return rescale(self.ink, self.scale(zoom))

    def letter_count(self) -> int:
        """Roughly: the pieces of ink that are about as tall as a letter."""
        heights = cv2.connectedComponentsWithStats((self.ink > INKED).view(np.uint8))[2][1:, 3]
        return int(((heights > 0.45 * self.letter_height) & (heights < 1.5 * self.letter_height)).sum())

    def turned(self, quarters: int) -> "Crop":
        ink = np.ascontiguousarray(np.rot90(self.ink, quarters))
        return Crop(ink, _letter_height(ink))


def block_crop(grey: np.ndarray, box: Box) -> Crop:
    """A block with its outline, less the empty paper of a large one."""
    pixels, corner = cut_out(grey, box.grown(1))
    height, width = pixels.shape
    middle = pixels[height // 5 : height - height // 5, width // 5 : width - width // 5]
    ink = against(pixels, middle)
    letter_height = _letter_height(ink)
    rim = round(min(0.12 * min(height, width), 0.7 * letter_height)) + 1
    x, y, inked_width, inked_height = cv2.boundingRect((ink[rim:-rim, rim:-rim] > INKED // 2).view(np.uint8))
    if not inked_width:
        return Crop(ink, letter_height, corner)
    inked = Box(x, y, x + inked_width, y + inked_height).moved(rim, rim)
    ink, (left, top) = cut_out(ink, inked.grown(max(rim, 0.4 * letter_height)))
    return Crop(ink, letter_height, (corner[0] + left, corner[1] + top))


def label_crop(grey: np.ndarray, box: Box) -> Crop:
    """Text that stands free, of which `box` is the tight extent."""
    pixels, corner = cut_out(grey, box.grown(2 + 0.12 * min(box.width, box.height)))
    ink = against(pixels, pixels)
    return Crop(ink, _letter_height(ink, framed=False), corner)


def cut_out(pixels: np.ndarray, box: Box) -> tuple[np.ndarray, tuple[int, int]]:
    """At least one pixel, even for a box beyond the picture, and the corner at which they start."""
    height, width = pixels.shape
    left = min(max(round(box.x1), 0), width - 1)
    top = min(max(round(box.y1), 0), height - 1)
    return pixels[top : max(round(box.y2), top + 1), left : max(round(box.x2), left + 1)], (left, top)


def against(pixels: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Ink as distance from the sample's paper, so that light text on a dark fill is ink too."""
    share_below = np.cumsum(np.bincount(sample.ravel(), minlength=256)) / sample.size
    darkest, median, light, lightest = np.searchsorted(share_below, [0.005, 0.5, 0.65, 0.995])
    # Paper is dark only if most of the sample is: a bold letter is not a fill.
    paper = median if light < 128 else light
    contrast = max(paper - darkest, lightest - paper, _MIN_CONTRAST)
    return cv2.LUT(pixels, (np.abs(np.arange(256) - paper) * 255 / contrast).clip(0, 255).astype(np.uint8))


def _letter_height(ink: np.ndarray, framed: bool = True) -> float:
    """The height of the taller letters, judged from the pieces of ink that are no outline."""
    height, width = ink.shape
    _, _, stats, _ = cv2.connectedComponentsWithStats((ink > INKED).view(np.uint8))
    x, y, widths, heights, _ = stats[1:].T
    is_letter = (heights >= max(4, 0.04 * min(height, width))) & (heights > 0.15 * widths)
    if framed:
        is_letter &= (x > 0) & (y > 0) & (x + widths < width) & (y + heights < height)
        is_letter &= (heights < 0.75 * height) | (widths < 0.6 * width)
    if not is_letter.any():
        return max(min(height, width) * (0.3 if framed else 0.6), 5)
    tall = np.sort(heights[is_letter])[int(0.75 * is_letter.sum())]
    return max(float(tall), 5, min(height, width) / 12)
