"""`diagramnet score`."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.errors import UserError

if TYPE_CHECKING:
    from ..eval.score import Scores


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)

    from ..data.images import find_images
    from ..eval.folders import images_beside, label_folder, score_files
    from ..eval.meaning import MEANING_TITLES
    from ..eval.outputs import refuse_foreign_files
    from ..eval.score import TITLES

    if arguments.out and arguments.out.resolve() == label_folder(arguments.labels).resolve():
        raise UserError(f"--out {arguments.out}: this folder holds the labels; name another")
    if arguments.out:
        refuse_foreign_files(arguments.out)
    images = {path.stem: path for path in find_images(arguments.images)} if arguments.images else None
    scores = score_files(arguments.labels, arguments.predictions)
    scores = _noting_uncorrected(scores, label_folder(arguments.labels).parent)
    for note in scores.notes:
        print(note, file=sys.stderr)
    summary = scores.summary()
    print(json.dumps(summary, indent=2) if arguments.json else _table(summary, TITLES))
    if summary["meaning"] and not arguments.json:
        print(_meaning_table(summary["meaning"], MEANING_TITLES))
    if arguments.out:
        from ..eval.report import write_report

        report = write_report(arguments.out, scores, images or images_beside(arguments.labels))
        print(f"Wrote {report}", file=sys.stderr)
    return 0


def _noting_uncorrected(scores: "Scores", split: Path) -> "Scores":
    """Against what `annotate` wrote, a score measures only agreement with the model that it used."""
    from dataclasses import replace

    from ..data.splits import name_some
    from ..labeling.store import LabelStore

    store = LabelStore(split)
    names = [
        name
        for name, image in scores.per_image.items()
        if {component.author for component in image.label.components} == {"model"}
        and not store.notes(name).reviewed
    ]
    note = f"Labels that a model made and nobody has reviewed: {name_some(names)}"
    return replace(scores, notes=(*scores.notes, note)) if names else scores


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="diagramnet score",
        description="Give the contest's official score, and how well texts, signs and ports were read. "
        "Files are contest or native JSON, and pair up by name.",
    )
    parser.add_argument("labels", type=Path, metavar="LABELS", help="a split, its jsons folder, or one file")
    parser.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="a folder, or one file")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write report.html, results.json and summary.json here"
    )
    parser.add_argument(
        "--images",
        type=Path,
        metavar="DIR",
        help="pictures for the report (default: those beside the labels)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
    return parser


def _table(summary: dict[str, Any], titles: dict[str, str]) -> str:
    lines = [f"{'Diagrams':<16}{summary['diagrams']}", f"{'Questions':<16}{summary['questions']}"]
    for key, title in titles.items():
        if summary[key] is not None:
            interval = summary["intervals"].get(key)
            spread = "  (95%: {:.3f} to {:.3f})".format(*interval) if interval else ""
            lines.append(f"{title:<16}{summary[key]:.4f}{spread}")
    return "\n".join(lines)


def _meaning_table(meaning: dict[str, dict[str, float]], titles: dict[str, str]) -> str:
    lines = [f"{titles[key]:<16}{row['share']:.4f}  (of {row['count']})" for key, row in meaning.items()]
    return "\n".join(["", "What the diagrams say", *lines])
