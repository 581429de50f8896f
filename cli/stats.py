"""`diagramnet stats`: a data root's counts, faulty labels and near-duplicates."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path


def main(argv: list[str]) -> int:
    """1 if a label is faulty or two splits share a picture, and otherwise 0."""
    parser = argparse.ArgumentParser(
        prog="diagramnet stats",
        description="Count a data root's labels, and list faults and near-duplicates.",
    )
    parser.add_argument("root", type=Path, metavar="DATA_ROOT", help="a folder of splits, or one split")
    parser.add_argument(
        "--no-duplicates", action="store_true", help="skip the search, which reads every image"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args(argv)

    from ..labeling.stats import describe

    stats = describe(arguments.root, not arguments.no_duplicates)
    leaks = stats.leaks
    if arguments.json:
        print(json.dumps(asdict(stats), default=str))
    else:
        print(_table(stats.counts))
        print(f"\nFaults: {len(stats.faults)}", *stats.faults, sep="\n  ")
        if not arguments.no_duplicates:
            ordered = dict.fromkeys(leaks + sorted(stats.duplicates, key=lambda pair: pair.likeness))
            lines = [f"{pair.likeness:<8} {pair.first}  {pair.second}" for pair in ordered]
            print(f"\nNear-duplicates: {len(lines)}; copies across splits: {len(leaks)}", *lines, sep="\n  ")
    return int(bool(stats.faults or leaks))


def _table(counts: dict[str, dict[str, int]]) -> str:
    rows = [["", *counts, "total"]]
    for key in next(iter(counts.values())):
        values = [split[key] for split in counts.values()]
        rows.append([key.replace("_", " ").capitalize(), *(f"{value:,}" for value in (*values, sum(values)))])
    first, *widths = (max(map(len, column)) + 2 for column in zip(*rows, strict=True))
    return "\n".join(row[0].ljust(first) + "".join(map(str.rjust, row[1:], widths)) for row in rows)
