"""All the text of a picture. This runs rapidocr's text detector, which naming components does without."""

from functools import cache
from typing import Any

from PIL import Image

from ..data.diagram import Box
from .recognizer import bundled_model


def read_lines(image: Image.Image) -> list[tuple[str, Box]]:
    """Each line of text with its box, from top to bottom."""
    found = _engine()(image)
    if not getattr(found, "txts", None):
        return []
    return [
        (text, Box.bounding(corners.tolist())) for text, corners in zip(found.txts, found.boxes, strict=True)
    ]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # With its models named, it has no reason to download any.
    models = {f"{part}.model_path": str(bundled_model(part.lower())) for part in ("Det", "Cls", "Rec")}
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False, **models})
