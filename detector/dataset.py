"""Labelled diagrams in the folder layout that ultralytics reads."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from ..data.contrast import on_light_paper, rescale
from ..data.images import load_image
from ..data.splits import Example
from ..runtime.atomic import write_json


def write_dataset(folder: Path, train: Sequence[Example], val: Sequence[Example], image_size: int) -> Path:
    """Write both splits, prepared as at inference, and return the data set's description file."""
    for split, examples in {"train": train, "val": val}.items():
        images, labels = folder / "images" / split, folder / "labels" / split
        images.mkdir(parents=True, exist_ok=True)
        labels.mkdir(parents=True, exist_ok=True)
        for number, example in enumerate(examples):
            image = load_image(example.image)
            pixels = rescale(on_light_paper(image), image_size / max(image.size))
            Image.fromarray(pixels).save(images / f"{number}.png", compress_level=1)
            boxes = [box.scaled(1 / image.width, 1 / image.height) for box in example.diagram.boxes]
            rows = [f"0 {box.center[0]} {box.center[1]} {box.width} {box.height}\n" for box in boxes]
            (labels / f"{number}.txt").write_text("".join(rows))
    description = folder / "data.yaml"
    splits = {"train": "images/train", "val": "images/val"}
    write_json(description, {"path": str(folder.resolve()), **splits, "names": ["component"]})
    return description
