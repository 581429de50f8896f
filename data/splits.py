"""A split on disk: `images/NAME.ext` goes with `jsons/NAME.json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from .diagram import Box, Component, Diagram, Edge


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled diagram and the file that holds its picture."""

    name: str
    image: Path
    diagram: Diagram


def read_split(folder: Path) -> list[Example]:
    """Every labelled diagram of a split, by name."""
    examples = []
    for image in sorted((folder / "images").iterdir()):
        rows = json.loads((folder / "jsons" / f"{image.stem}.json").read_bytes())["task1"]
        index = {row["Component"]: i for i, row in enumerate(rows)}
        components = tuple(Component(row["Component"], Box(*row["Pos"])) for row in rows)
        edges = tuple(Edge(i, index[t]) for i, row in enumerate(rows) for t in row["Connection"]["output"])
        examples.append(Example(image.stem, image, Diagram(components, edges)))
    return examples
