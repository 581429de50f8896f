"""`diagramnet import`: boxes from labelme, YOLO or COCO as a split."""

import argparse
from pathlib import Path


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet import",
        description="Copy images and their boxes into a split.",
    )
    add = parser.add_argument
    add("format", type=str.lower, choices=["labelme", "yolo", "coco"])
    add("source", type=Path, metavar="SOURCE", help="a folder; for COCO, the JSON file")
    add("--out", type=Path, required=True, metavar="DIR", help="the split to add them to")
    add("--images", type=Path, metavar="DIR", help="where a COCO file's images lie (default: beside it)")
    arguments = parser.parse_args(argv)

    from ..data import importers

    if arguments.format == "coco":
        examples = importers.read_coco(arguments.source, arguments.images)
    elif arguments.format == "yolo":
        examples = importers.read_yolo(arguments.source)
    else:
        examples = importers.read_labelme(arguments.source)
    added = importers.add_to_split(examples, arguments.out)
    boxes = sum(len(example.diagram.components) for example in added)
    if (arguments.out / "notes").is_dir():
        from ..labeling.store import LabelStore

        store = LabelStore(arguments.out)
        for example in added:  # An earlier label of this name may have been reviewed; this one has not.
            store.start(example.name)
    present = len(examples) - len(added)
    kept = f"; {present} were there already, and keep their labels" if present else ""
    print(f"Added {len(added)} diagrams with {boxes} boxes and no edges to {arguments.out}{kept}")
    return 0
