"""`diagramnet export`: a split for other tools."""

import argparse
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.errors import UserError

if TYPE_CHECKING:
    from ..data.splits import Example


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="diagramnet export",
        description="Write a split as LLaMA-Factory's ShareGPT samples, or with the contest's label files.",
    )
    add = parser.add_argument
    add("format", type=str.lower, choices=["sharegpt", "contest"])
    add("split", type=Path, metavar="SPLIT", help="a folder that holds images/ and jsons/")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--marks", action="store_true", help="number the boxes on the pictures of Connection samples")
    arguments = parser.parse_args(argv)
    out = arguments.out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{arguments.out}: is not empty, and is left as it is; choose another --out")

    from ..data.splits import read_split

    examples = read_split(arguments.split)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "draft")  # So that an interrupted export leaves nothing.
        what = (
            _sharegpt(examples, draft, arguments.marks)
            if arguments.format == "sharegpt"
            else _contest(examples, draft)
        )
        draft.replace(out)
    print(f"Wrote {what} to {arguments.out}")
    return 0


def _sharegpt(examples: "list[Example]", folder: Path, marks: bool) -> str:
    from ..data.images import image_size
    from ..export.sharegpt import write_sharegpt
    from ..runtime.progress import progress
    from ..tasks.config import PromptConfig
    from ..tasks.frame import BoxFrame
    from ..tasks.samples import diagram_samples
    from ..training.names import named

    samples = (
        sample
        for example in progress(examples, "Exporting")
        for sample in diagram_samples(
            named(example), BoxFrame(image_size(example.image)), PromptConfig(marks=marks)
        )
    )
    return f"{write_sharegpt(samples, folder)} samples of {len(examples)} diagrams"


def _contest(examples: "list[Example]", folder: Path) -> str:
    from ..data.splits import write_example
    from ..runtime.progress import progress

    for example in progress(examples, "Exporting"):
        write_example(folder, example.name, example.image, example.diagram, form="contest")
    return f"{len(examples)} diagrams"
