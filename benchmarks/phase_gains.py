"""What each phase of a run adds to S3, and what two rules score that see only the boxes.

    uv run benchmarks/phase_gains.py runs/smolvlm $DIAGRAMNET_SHARED/data/val

The phases share their diagrams, so a gain's interval is far narrower than those of the two scores.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from diagramnet.data.diagram import Diagram, Edge
from diagramnet.data.geometry import nearest_on_each_side
from diagramnet.data.order import in_row_major_order
from diagramnet.data.splits import read_split
from diagramnet.eval.intervals import bootstrap
from diagramnet.eval.score import score_diagrams
from diagramnet.runtime.runs import PHASES


def next_in_order(diagram: Diagram, source: int) -> int | None:
    return source + 1 if source + 1 < len(diagram.components) else None


def nearest_to_the_right(diagram: Diagram, source: int) -> int | None:
    return nearest_on_each_side(diagram.boxes, source).get("right")


def wired_by(rule: Callable[[Diagram, int], int | None], diagram: Diagram) -> Diagram:
    targets = [rule(diagram, source) for source in range(len(diagram.components))]
    return replace(
        diagram, edges=tuple(Edge(i, target) for i, target in enumerate(targets) if target is not None)
    )


def mean_with_interval(values: list[float]) -> str:
    low, high = bootstrap(np.array(values)[:, None], lambda sums: {"mean": sums[0] / len(values)})["mean"]
    return f"{np.mean(values):.3f} ({low:.3f} to {high:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path, help="a run whose pipeline has finished")
    parser.add_argument("split", type=Path, help="the split that it was scored on")
    arguments = parser.parse_args()
    files = {phase: arguments.run / "eval" / phase / "results.json" for phase in ("base", *PHASES)}
    scores = {
        phase: json.loads(path.read_bytes())["per_image"] for phase, path in files.items() if path.exists()
    }
    for before, after in pairwise(scores):
        gains = [scores[after][name]["S3"] - row["S3"] for name, row in scores[before].items()]
        print(f"{after} over {before}: {mean_with_interval(gains)}")
    labels = {example.name: in_row_major_order(example.diagram) for example in read_split(arguments.split)}
    for rule in (next_in_order, nearest_to_the_right):
        scored = score_diagrams(labels, {name: wired_by(rule, label) for name, label in labels.items()})
        print(f"{rule.__name__}: {mean_with_interval([image.s3 for image in scored.per_image.values()])}")


if __name__ == "__main__":
    main()
