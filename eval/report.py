"""The files that `score --out` writes. The report's first page needs no other file."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import jinja2

from ..runtime.atomic import write_json, write_text
from ..runtime.errors import UserError
from ..runtime.progress import progress
from .case import build_case
from .losses import task1_losses
from .meaning import MEANING_TITLES
from .outputs import is_report_page
from .score import TITLES, ImageScore, Scores

PAGE_SIZE = 100
"""A browser loads the pictures of one page only, so that a report of any length opens at once."""
_LATER_PAGES = "report-pages"
_TEMPLATES = Path(__file__).with_name("page")


def write_report(out: Path, scores: Scores, images: Mapping[str, Path]) -> Path:
    """Write results.json, summary.json and the pages, and return the first page. Images may be missing."""
    report = Report(scores, images)
    paths = [out / _page_path(number) for number in range(1, len(report.pages) + 1)]
    earlier = {
        path for path in (out / _LATER_PAGES).glob("*.html") if path.stem.isdecimal() and is_report_page(path)
    }
    for path in paths[1:]:
        if path.exists() and path not in earlier:
            raise UserError(f"{path}: not a page of a score report, so it is kept; choose another --out")
    write_json(out / "results.json", scores.results())
    write_json(out / "summary.json", scores.summary())
    for number, path in enumerate(progress(paths, "Drawing the report"), 1):
        write_text(path, report.render(number))
    for stale in earlier - set(paths):
        stale.unlink()
    return paths[0]


class Report:
    def __init__(self, scores: Scores, images: Mapping[str, Path]) -> None:
        self._scores = scores
        self._images = images
        ranked = sorted(scores.per_image.items(), key=lambda item: _rank(item[1]))
        self.pages = [ranked[start : start + PAGE_SIZE] for start in range(0, len(ranked) or 1, PAGE_SIZE)]
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_TEMPLATES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters["score"] = lambda value: "–" if value is None else f"{value:.3f}"

    def render(self, number: int) -> str:
        """Page 1 has the totals, the table of all diagrams, and the worst of them."""
        is_first = number == 1
        script = (_TEMPLATES / "report.js").read_text("utf-8")
        page = self._templates.get_template("first.html" if is_first else "report.html")
        return page.render(
            number=number,
            pages=self.pages,
            page_size=PAGE_SIZE,
            link=lambda other: ("" if is_first else "../") + _page_path(other),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            cases=[
                build_case(name, score, self._images.get(name), compact=is_first)
                for name, score in self.pages[number - 1]
            ],
            **(self._overview() if is_first else {}),
        )

    def _overview(self) -> dict[str, object]:
        counted = [score for score in self._scores.per_image.values() if score.label.components]
        causes: Counter[str] = Counter()
        points: dict[str, float] = {}
        for score in counted:
            for loss in task1_losses(score):
                causes[loss.cause] += 1
                points[loss.cause] = points.get(loss.cause, 0) + loss.points / len(counted)
        return {
            "summary": self._scores.summary(),
            "titles": TITLES,
            "meaning_titles": MEANING_TITLES,
            "notes": self._scores.notes,
            "causes": sorted(
                ((points[cause], cause, count) for cause, count in causes.items()), reverse=True
            ),
        }


def _rank(score: ImageScore) -> tuple[float, int]:
    return score.task1 if score.label.components else 1, score.task2_correct - len(score.answers)


def _page_path(number: int) -> str:
    return "report.html" if number == 1 else f"{_LATER_PAGES}/{number}.html"
