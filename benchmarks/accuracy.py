"""The built-in recogniser's scores on a split, its calibration, and what damaged images cost it.

uv run benchmarks/accuracy.py SPLIT [--damage] [--names]
"""

# The checker cannot follow the editable install to `diagramnet`.
# pyright: reportMissingImports=false

import argparse
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from diagramnet.data.diagram import Diagram
from diagramnet.data.images import load_image
from diagramnet.data.splits import Example, read_split
from diagramnet.eval.score import TITLES, Scores, score_diagrams
from diagramnet.runtime.progress import progress
from diagramnet.workflow import Options, Workflow, open_workflow

CONFIDENCE_BANDS = (0.5, 0.8, 0.95, 0.99, 1.0)


def jpeg(image: Image.Image) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=30)
    return Image.open(file)


DAMAGE: dict[str, Callable[[Image.Image], Image.Image]] = {
    "enlarged 2.5 times": lambda image: ImageOps.scale(image, 2.5),
    "halved": lambda image: ImageOps.scale(image, 0.5),
    "JPEG at quality 30": jpeg,
    "dark background": lambda image: ImageOps.colorize(image.convert("L"), "#e0e0e0", "#1e2430"),
    "16-colour palette": lambda image: image.quantize(16),
    "1-bit": lambda image: image.convert("L").point([0] * 180 + [255] * 76, "1"),
}


def score(workflow: Workflow, examples: list[Example], damage: Callable | None = None) -> Scores:
    def predict(example: Example) -> Diagram:
        original = load_image(example.image)
        image = damage(original) if damage else original
        diagram = workflow.run(image).diagram
        back = original.width / image.width, original.height / image.height
        return replace(
            diagram, components=tuple(replace(c, box=c.box.scaled(*back)) for c in diagram.components)
        )

    predictions = {example.name: predict(example) for example in progress(examples, "Recognising")}
    return score_diagrams(
        {example.name: replace(example.diagram, questions=()) for example in examples}, predictions
    )


def print_calibration(scores: Scores) -> None:
    rows = [
        (edge.confidence, edge in image.edges.correct)
        for image in scores.per_image.values()
        for edge in image.prediction.edges
    ]
    print_bands(rows, "edges", CONFIDENCE_BANDS)


def print_bands(rows: list[tuple[float, bool]], what: str, bands: tuple[float, ...]) -> None:
    confidence, right = np.array(rows, float).reshape(-1, 2).T
    band = np.digitize(confidence, bands[1:-1])
    for index in np.unique(band):
        inside = band == index
        print(
            f"confidence {bands[index]} to {bands[index + 1]}: {inside.sum()} {what}, "
            f"mean {confidence[inside].mean():.3f}, right {right[inside].mean():.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--damage", action="store_true", help="score damaged copies too")
    parser.add_argument("--names", action="store_true", help="read the names too")
    arguments = parser.parse_args()
    workflow = open_workflow(Options(names="ocr" if arguments.names else "none"))
    examples = read_split(arguments.split)
    scores = score(workflow, examples)
    summary = scores.summary()
    for key, title in TITLES.items():
        if summary[key] is not None:
            print(f"{title}: {summary[key]:.4f}", *np.round(scores.intervals.get(key, ()), 3))
    print_calibration(scores)
    for name, damage in DAMAGE.items() if arguments.damage else ():
        print(f"Task 1, {name}: {score(workflow, examples, damage).official['task1_score']:.4f}")


if __name__ == "__main__":
    main()
