"""The files that `score --out` writes, among them one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..data.images import encode_image, load_image
from ..runtime.atomic import write_json, write_text
from ..runtime.errors import UserError
from .marks import box_marks, edge_marks
from .official import same_answer
from .score import TITLES, ImageScore, Scores

MAX_DRAWN = 100
"""Only the worst diagrams are drawn, so that the page stays a few megabytes. The table lists them all."""
_PICTURE_SIDE = 1_200


def write_report(out: Path, scores: Scores, images: Mapping[str, Path]) -> Path:
    """Write results.json, summary.json and report.html, and return the last. Images may be missing."""
    write_json(out / "results.json", scores.results())
    write_json(out / "summary.json", scores.summary())
    write_text(out / "report.html", render_report(scores, images))
    return out / "report.html"


def render_report(scores: Scores, images: Mapping[str, Path]) -> str:
    ranked = sorted(scores.per_image.items(), key=lambda item: _rank(item[1]))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["score"] = lambda value: "–" if value is None else f"{value:.3f}"
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return template.render(
        summary=scores.summary(),
        titles=TITLES,
        notes=scores.notes,
        ranked=ranked,
        drawn=[_section(name, score, images.get(name)) for name, score in ranked[:MAX_DRAWN]],
    )


def _rank(score: ImageScore) -> tuple[float, int]:
    return score.task1 if score.label.components else 1, score.task2_correct - len(score.answers)


def _section(name: str, score: ImageScore, image: Path | None) -> dict[str, Any]:
    boxes = box_marks(score)
    extent = [1.05 * max((mark.box[side] for mark in boxes), default=100) for side in (2, 3)]
    picture, size, problem = None, score.label.size or extent, "The picture was not found."
    if image:
        try:
            picture, size = _embedded(image)
            problem = None
        except UserError as error:
            problem = str(error)
    misread = [
        (score.label.components[score.pairs[j]].name, score.prediction.components[j].name)
        for j, is_right in score.names.items()
        if not is_right
    ]
    return {
        "name": name,
        "score": score,
        "picture": picture,
        "problem": problem,
        "size": size,
        "boxes": boxes,
        "edges": edge_marks(score),
        "misread": misread,
        "wrong_answers": [
            (asked, given) for asked, given in score.answers if not same_answer(asked.answer, given)
        ],
    }


def _embedded(path: Path) -> tuple[str, tuple[int, int]]:
    """A reduced copy as a data URL, and the size of the original."""
    image = load_image(path)
    size = image.size
    image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    content = encode_image(image, "WEBP", quality=70, method=0)
    return "data:image/webp;base64," + base64.b64encode(content).decode(), size
