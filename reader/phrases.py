"""Where text stands outside the components: captions, and the names of ports and signals."""

import cv2
import numpy as np

from ..data.diagram import Box
from ..tracer.sheet import Sheet
from ..tracer.strokes import connected_groups

MAX_GLYPHS = 2000
"""More pieces than this are a texture or a page of prose, of which the largest are kept."""
MAX_PHRASES = 150
_USUAL_HEIGHT = 14


def find_phrases(sheet: Sheet) -> list[Box]:
    """Lines of text in the original's pixels, those nearest to a component first."""
    ink = (sheet.ink & (sheet.owners(inset=2) < 0)).view(np.uint8)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(ink)
    height = _letter_height(stats[1:])
    wires = _straight_strokes(ink, round(2.2 * height))
    glyphs, is_free = _glyphs(ink & ~wires, pieces, stats, height, sheet)
    if not len(glyphs):
        return []
    line_of = connected_groups(_neighbours(glyphs, is_free, height, wires), len(glyphs))
    is_letter = is_free & (glyphs[:, 3] - glyphs[:, 1] > max(0.4 * height, 4))
    lines = [Box.enclosing(glyphs[line_of == line].tolist()) for line in np.unique(line_of[is_letter])]
    lines.sort(key=lambda line: gaps(np.array([line]), sheet.boxes).min())
    return [line.scaled(1 / sheet.scale, 1 / sheet.scale) for line in lines[:MAX_PHRASES]]


def gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distance between boxes, whose corners are the last axis. The other axes broadcast."""
    apart = np.maximum(first[..., :2] - second[..., 2:], second[..., :2] - first[..., 2:])
    return np.linalg.norm(apart.clip(0), axis=-1)


def _letter_height(stats: np.ndarray) -> float:
    _, _, widths, heights, areas = stats.T
    is_letter = (heights > 5) & (heights < 60) & (widths < 2 * heights) & (widths > 0.35 * heights)
    is_letter &= areas < 0.8 * widths * heights
    return float(np.percentile(heights[is_letter], 70)) if is_letter.sum() > 1 else _USUAL_HEIGHT


def _straight_strokes(ink: np.ndarray, length: int) -> np.ndarray:
    across = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, length | 1), np.uint8))
    down = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((length | 1, 1), np.uint8))
    return cv2.bitwise_or(across, down)


def _glyphs(
    ink: np.ndarray, pieces: np.ndarray, piece_stats: np.ndarray, height: float, sheet: Sheet
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of what may be letters, and which of them are unlikely to be part of a wire."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    sized = (stats[:, 3] < 2.6 * height) & (stats[:, 2] < 8 * height) & (stats[:, 4] > 2)
    sized[0] = False
    kept = np.flatnonzero(sized)
    boxes = []
    is_free = []
    for label in kept[np.argsort(-stats[kept, 4])[:MAX_GLYPHS]]:
        x, y, width, tall, _ = stats[label].tolist()
        mask = labels[y : y + tall, x : x + width] == label
        box = (x, y, x + width, y + tall)
        _, _, piece_width, piece_height, _ = piece_stats[pieces[y, x + mask[0].argmax()]]
        on_wire = piece_height > 2.6 * height or piece_width > width + 2 * height
        is_attached = on_wire or gaps(np.array(box), sheet.boxes).min() == 0
        like_a_wire = tall > 1.8 * height or min(width, tall) < 0.35 * height or _is_arrow_or_dot(mask)
        boxes.append(box)
        is_free.append(not (is_attached and like_a_wire) and (not on_wire or tall > 0.6 * height))
    return np.array(boxes, float).reshape(-1, 4), np.array(is_free, bool)


def _is_arrow_or_dot(mask: np.ndarray) -> bool:
    """These are solid, or have a shaft along their middle, unlike most letters that touch a wire."""
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))))
    lying = mask if mask.shape[1] >= len(mask) else mask.T
    middle = lying[len(lying) // 3 : len(lying) - len(lying) // 3]
    return bool(mask.sum() > 0.9 * hull or middle.mean(1).max() > 0.95)


def _neighbours(glyphs: np.ndarray, is_free: np.ndarray, height: float, wires: np.ndarray) -> np.ndarray:
    """Pairs of glyphs that follow each other in a line, with no wire between them."""
    x1, y1, x2, y2 = glyphs.T
    heights = y2 - y1
    taller = np.maximum.outer(heights, heights)
    shorter = np.minimum.outer(heights, heights)
    gap = np.maximum.outer(x1, x1) - np.minimum.outer(x2, x2)
    shared = np.minimum.outer(y2, y2) - np.maximum.outer(y1, y1)
    in_line = (shared > 0.3 * shorter) & (gap < 0.75 * np.maximum(taller, 0.9 * height))
    is_index = (
        (shared > -0.1 * height) & (gap < 0.3 * height) & (gap > -0.2 * height) & (shorter < 0.9 * taller)
    )
    # What may be part of a wire joins only as a letter would: close to a free one, and level with it.
    is_level = (np.abs(np.subtract.outer(y2, y2)) < 0.15 * height) & (taller < 1.55 * shorter)
    is_tied = is_level & (gap < 0.35 * height) & np.logical_or.outer(is_free, is_free)
    # Dashes of a wire or a frame must not chain one phrase to the next.
    joined = ((in_line | is_index) & np.outer(is_free, is_free) | is_tied) & (taller > 0.4 * height)
    pairs = np.argwhere(np.triu(joined, 1))
    is_clear = [
        not wires[int((y1[a] + y2[a]) / 2), int(min(x2[a], x2[b])) : int(max(x1[a], x1[b]))].any()
        for a, b in pairs
    ]
    return pairs[np.array(is_clear, bool)]
