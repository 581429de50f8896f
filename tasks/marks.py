"""Numbered marks on a diagram, which tie a Connection prompt's numbers to places in the picture."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from ..data.diagram import Box

_RED = (220, 0, 0)


def draw_marks(image: Image.Image, boxes: Sequence[Box]) -> Image.Image:
    """A copy with each box outlined and numbered from 1, large enough to read after resizing."""
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    height = max(10, max(image.size) // 36)
    font = ImageFont.load_default(height)
    for box in boxes:
        draw.rectangle(box, outline=_RED, width=max(1, height // 12))
    # Inside the corner, where a number hides no wire.
    for number, box in enumerate(boxes, 1):
        right = box.x1 + draw.textlength(str(number), font) + 2
        draw.rectangle((box.x1, box.y1, right, box.y1 + height), fill=_RED)
        draw.text((box.x1 + 1, box.y1 + height / 2), str(number), "white", font, anchor="lm")
    return marked
