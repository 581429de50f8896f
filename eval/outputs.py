"""Telling the files that `score --out` wrote from others of the same name."""

from pathlib import Path
from typing import Any

from ..data.schema import read_json
from ..runtime.errors import UserError

_SUMMARY_KEYS = {"task1_score", "task1_interval", "intervals", "missing_predictions"}
_REPORT_TITLE = b"<title>Score report</title>"


def refuse_foreign_files(out: Path) -> None:
    for name in ("results.json", "summary.json", "report.html"):
        path = out / name
        if (path.exists() or path.is_symlink()) and not is_score_output(path):
            raise UserError(f"{path}: `score` did not write this file, so it is kept; choose another --out")


def is_score_output(path: Path) -> bool:
    if path.name == "summary.json":
        return _read_object(path).keys() >= _SUMMARY_KEYS
    if path.name == "results.json":
        # The organisers' script writes the same keys, but no summary that agrees with them.
        results = _read_object(path)
        summary = _read_object(path.with_name("summary.json"))
        totals = {key: summary.get(key) for key in ("task1_score", "task2_score", "final_score")}
        agrees = summary.keys() >= _SUMMARY_KEYS and results.get("final_score") == totals
        return agrees and results.keys() == {"per_image", "final_score"}
    return path.name == "report.html" and path.is_file() and is_report_page(path)


def is_report_page(path: Path) -> bool:
    with path.open("rb") as page:
        return _REPORT_TITLE in page.read(1000)


def _read_object(path: Path) -> dict[str, Any]:
    try:
        content = read_json(path)
    except UserError:
        return {}
    return content if isinstance(content, dict) else {}
