"""What the kind network sees of a component: a small picture, and its shape and size."""

import cv2
import numpy as np

from ..data.diagram import Box

PATCH_SIDE = 48
_MARGIN = 0.3


def kind_patch(grey: np.ndarray, box: Box, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The component stretched to a square, with enough around it to show a sum's signs."""
    size = np.maximum([box.width, box.height], 2)
    span = size * (1 + 2 * _MARGIN)
    # Sampled finely and then averaged, so that no thin stroke falls between pixels.
    side = PATCH_SIDE * int(np.clip(np.ceil(span.max() / PATCH_SIDE), 1, 8))
    view = np.column_stack([np.diag(side / span), (side - 1) / 2 - side / span * box.center])
    pixels = cv2.warpAffine(grey, view, (side, side), borderValue=(255,))
    ink = 255 - cv2.resize(pixels, (PATCH_SIDE, PATCH_SIDE), interpolation=cv2.INTER_AREA)
    if np.ptp(ink) > 30:
        cv2.normalize(ink, ink, 0, 255, cv2.NORM_MINMAX)
    return ink[None], np.array([np.log(size[0] / size[1]), *np.log(size * scale / 80)], np.float32)
