"""Where a picture's paper is, and whether it is dark.

The commonest tone does not tell: that may be a viewer's surround, or the fill of large blocks. The paper is
what lies along the margin, unless the drawing stands on a sheet of another tone within it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

DARK = 90
STROKE_CONTRAST = 40

_SIDE = 640
_WIDEST_STROKE = 7
_DIM = 170
_SMALLEST_SHEET = 0.03  # of the picture


@dataclass(frozen=True)
class Ground:
    """A reduced picture, split into its strokes and what they are drawn on."""

    tones: np.ndarray
    strokes: np.ndarray
    margin: float
    """The tone along the picture's border."""

    @classmethod
    def of(cls, grey: np.ndarray) -> "Ground | None":
        """None if it is light all over, as most are."""
        factor = min(_SIDE / max(grey.shape), 1)
        size = [max(round(side * factor), 1) for side in grey.shape[::-1]]
        small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        reach = _WIDEST_STROKE
        if (cv2.blur(small, (2 * reach, 2 * reach)) < _DIM).mean() < _SMALLEST_SHEET:
            return None
        # Mirrored, a line round the picture is a stroke like any other.
        padded = cv2.copyMakeBorder(small, reach, reach, reach, reach, cv2.BORDER_REFLECT)
        tones = cv2.medianBlur(padded, 2 * reach + 1)[reach:-reach, reach:-reach]
        border = np.concatenate([tones[0], tones[-1], tones[:, 0], tones[:, -1]])
        return cls(tones, cv2.absdiff(small, tones) > STROKE_CONTRAST, float(np.median(border)))

    def is_dark(self) -> bool:
        """Blocks fill the margin of a tight crop. But they are islands, and the paper spans the picture."""
        is_dark = self.tones < DARK
        dark_span = _widest_span(is_dark)
        light_span = _widest_span(~is_dark)
        return self.margin < DARK if abs(dark_span - light_span) < 0.02 else dark_span > light_span

    def sheets(self) -> np.ndarray:
        """A mask of the light sheets in a dim surround, or the dark ones in a light surround."""
        is_dim = self.margin < _DIM
        other_tone = self.tones > (self.margin + 255) / 2 if is_dim else self.tones < DARK
        outlines, _ = cv2.findContours(
            other_tone.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        sheets = np.zeros(self.tones.shape, bool)
        strokes_held = 0
        rims = np.zeros(self.tones.shape, np.uint8)
        for outline in outlines:
            hull = cv2.convexHull(outline)
            area = cv2.contourArea(hull)
            if area < _SMALLEST_SHEET * sheets.size or cv2.contourArea(outline) < 0.8 * area:
                continue
            region = cv2.fillConvexPoly(np.zeros_like(rims), hull, 1)
            rim = cv2.polylines(np.zeros_like(rims), [hull], True, 1, _WIDEST_STROKE)
            rims[rim > 0] = 1
            inner = region > rim
            if self._holds_a_drawing(inner, other_tone):
                sheets |= region > 0
                strokes_held += self.strokes[inner].sum()
        holds_most = strokes_held > 0.5 * self.strokes[rims == 0].sum()
        return sheets if holds_most else np.zeros_like(sheets)

    def _holds_a_drawing(self, region: np.ndarray, paper: np.ndarray) -> bool:
        """Shapes far larger than letters, or else most of its width in one piece. A block holds only text."""
        marks = (region & (self.strokes | ~paper)).astype(np.uint8)
        sizes = _piece_sizes(marks)
        if not len(sizes):
            return False
        thickness = sizes.min(1)  # [pieces]
        is_shape = thickness > 2 * _WIDEST_STROKE
        is_long = sizes.max(1) > np.maximum(3 * thickness, 0.6 * _piece_sizes(region).max())
        dwarfs_letters = thickness > 2.5 * np.median(thickness)
        return bool((is_shape & (dwarfs_letters | is_long)).any())


def _piece_sizes(mask: np.ndarray) -> np.ndarray:
    """The width and height of each connected piece: [pieces, 2]."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return stats[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]


def _widest_span(mask: np.ndarray) -> float:
    """The share of the picture that the bounding box of one piece covers."""
    return float(_piece_sizes(mask).prod(1).max(initial=0) / mask.size)
