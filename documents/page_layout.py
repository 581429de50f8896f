"""Where the drawings are on a page. Lengths are in points, and `point` is the size of one in pixels."""

import cv2
import numpy as np

from ..data.contrast import on_light_paper
from ..data.diagram import Box
from .figure import Figure

_LARGER_THAN_A_LETTER = 16
_JOINING_GAP = 16
_SMALLEST_FIGURE = 70
_WORD_GAP = 6
_LABEL_REACH = 14
_LONGEST_LABEL = 150
_MARGIN = 6


def find_drawings(page: Figure, point: float) -> list[Box]:
    """Groups of ink that is too large to be text, each with the labels round it."""
    ink = _ink(on_light_paper(page.image), point)
    lettered = np.zeros_like(ink)
    for word in page.words:
        x1, y1, x2, y2 = map(round, word.box.grown(1).clipped(*page.image.size))
        lettered[y1:y2, x1:x2] = 1
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    areas = np.zeros_like(ink)
    for label, (x, y, width, height, _) in enumerate(stats.tolist()):
        place = np.s_[y : y + height, x : x + width]
        if label and max(width, height) > _LARGER_THAN_A_LETTER * point:
            piece = labels[place] == label
            is_text = lettered[place][piece].mean() > 0.9
            if not is_text:
                areas[place] |= _is_drawn(piece, point, ink.shape)
                ink[place][piece] = 0
    areas |= _dashed_lines(ink > lettered, point)
    drawings = [
        box
        for box in _merged(_clusters(areas, _JOINING_GAP * point, _JOINING_GAP * point))
        if max(box.width, box.height) > _SMALLEST_FIGURE * point and min(box.width, box.height) > 8 * point
    ]
    phrases = [box for box in _clusters(ink, _WORD_GAP * point, 1) if box.width < _LONGEST_LABEL * point]
    return [_with_labels(drawing, phrases, point).grown(_MARGIN * point) for drawing in drawings]


def _ink(grey: np.ndarray, point: float) -> np.ndarray:
    """Strokes and the edges of fills. A tinted page or a slide's banner is not ink all over."""
    side = round(5 * point)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    edges = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return ((cv2.subtract(ground, grey) > 25) | (edges > 15)).astype(np.uint8)


def _is_drawn(piece: np.ndarray, point: float, page: tuple[int, ...]) -> bool:
    """Whether a long piece of ink is drawn, and is not joined letters, a rule or a frame round a slide."""
    height, width = piece.shape
    if width > 0.7 * page[1] and height > _LARGER_THAN_A_LETTER * point:
        inner = piece[height // 16 : height - height // 16, width // 16 : width - width // 16]
        return bool(inner[inner.mean(1) < 0.9].any())
    if height > _LARGER_THAN_A_LETTER * point:
        return True
    rule = height < 3 * point and width > 0.3 * page[1]
    return not rule and bool(piece.mean(1).max() > 0.95 or width > _SMALLEST_FIGURE * point)


def _dashed_lines(small_ink: np.ndarray, point: float) -> np.ndarray:
    """Rows and columns of thin marks. Without them, a dashed wire would cut its diagram in two."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(small_ink.astype(np.uint8))
    lines = np.zeros(small_ink.shape, np.uint8)
    for thickness, shape in (cv2.CC_STAT_HEIGHT, (1, -1)), (cv2.CC_STAT_WIDTH, (-1, 1)):
        is_thin = stats[:, thickness] <= 2.5 * point
        gap, length = (np.ones(int(size * point) | 1, np.uint8).reshape(shape) for size in (6, 14))
        joined = cv2.morphologyEx(is_thin[np.asarray(labels, np.intp)].astype(np.uint8), cv2.MORPH_CLOSE, gap)
        lines[cv2.morphologyEx(joined, cv2.MORPH_OPEN, length) > 0] = 1
    return lines


def _merged(boxes: list[Box]) -> list[Box]:
    """What lies within a drawing's bounds is part of it."""
    merged: list[Box] = []
    for box in boxes:
        while overlapped := list(filter(box.overlaps, merged)):
            merged = [other for other in merged if other not in overlapped]
            box = Box.enclosing([box, *overlapped])
        merged.append(box)
    return sorted(merged, key=lambda box: (box.y1, box.x1))


def _clusters(mask: np.ndarray, across: float, down: float) -> list[Box]:
    """The boxes of what lies within these gaps of each other."""
    reach_x = int(across / 2)
    reach_y = int(down / 2)
    padded = cv2.copyMakeBorder(mask, reach_y, reach_y, reach_x, reach_x, cv2.BORDER_CONSTANT)
    joined = cv2.dilate(padded, np.ones((2 * reach_y + 1, 2 * reach_x + 1), np.uint8))
    _, _, stats, _ = cv2.connectedComponentsWithStats(joined)
    return [Box(x, y, x + w - 2 * reach_x, y + h - 2 * reach_y) for x, y, w, h, _ in stats[1:].tolist()]


def _with_labels(drawing: Box, phrases: list[Box], point: float) -> Box:
    """Short phrases near the drawing are taken whole, and then their second and third lines."""
    taken = [phrase for phrase in phrases if phrase.overlaps(drawing.grown(_LABEL_REACH * point))]
    outer = [phrase for phrase in taken if Box.enclosing([drawing, phrase]) != drawing]
    for _ in range(2):
        reach = [phrase.grown(_WORD_GAP * point) for phrase in outer]
        outer = [phrase for phrase in phrases if any(map(phrase.overlaps, reach))]
    return Box.enclosing([drawing, *taken, *outer])
