"""CPU time and peak memory of the everyday commands, on synthetic inputs of any size.

    uv run benchmarks/scale.py recognize=1 recognize=100 crowded=250 pdf=100 stats=1000

Making the inputs is not timed, and cases of one size share them. Memory is that of the largest process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from diagramnet.data.splits import read_split
from diagramnet.data.synth import SynthConfig, generate, write_split
from diagramnet.runtime.atomic import write_json

Command = list[str | Path]
DIAGRAMNET: Command = [sys.executable, "-m", "diagramnet.cli"]
API_LOOP = """
import sys, pathlib
from diagramnet.workflow import recognize
for path in pathlib.Path(sys.argv[1]).iterdir():
    recognize(path)
"""
OPEN_REVIEW = "import sys, pathlib, diagramnet.labeling.review as r; r.Review(pathlib.Path(sys.argv[1]))"
FIRST_SEED = 9_000_000
A4_AT_150_DPI = 1240, 1754


def synth(folder: Path, count: int) -> Command:
    sizes = [f"data.synthetic={count}", f"data.synthetic_val={max(count // 100, 2)}"]
    return [*DIAGRAMNET, "synth", *sizes, f"seed={FIRST_SEED}", f"run.dir={folder.parent / f'data-{count}'}"]


def split(folder: Path, count: int) -> Path:
    subprocess.run(synth(folder, count), check=True, capture_output=True)
    return folder.parent / f"data-{count}" / "synth" / "train"


def images(folder: Path, count: int) -> Path:
    return split(folder, count) / "images"


def crowded(folder: Path, components: int) -> Path:
    config = SynthConfig("clean", components, components, families=("network",))
    write_split(folder / "split", [FIRST_SEED], config)
    return folder / "split" / "images"


def import_coco(folder: Path, count: int) -> Command:
    examples = list(enumerate(read_split(source := split(folder, count))))
    boxes = [(number, box) for number, example in examples for box in example.diagram.boxes]
    content = {
        "images": [{"id": number, "file_name": example.image.name} for number, example in examples],
        "categories": [{"id": 0, "name": "Block"}],
        "annotations": [
            {"image_id": n, "category_id": 0, "bbox": [*b[:2], b.width, b.height]} for n, b in boxes
        ],
    }
    write_json(folder / "coco.json", content)
    return writing(folder, "import", "coco", folder / "coco.json", "--images", source / "images")


def first_step(folder: Path, data_root: Path) -> Command:
    """Everything from reading the labels to one step of the smallest model."""
    settings = ["experiment=smoke", "data.synthetic=0", "sft.max_steps=1", "tracking=disabled"]
    return [*DIAGRAMNET, "sft", *settings, f"data.root={data_root}", f"run.dir={folder / 'out'}"]


def pdf(folder: Path, pages: int) -> Path:
    """A scanned document with a diagram above the text of every page."""
    path = folder / "document.pdf"
    for number in range(pages):
        page = Image.new("RGB", A4_AT_150_DPI, "white")
        figure, _ = generate(FIRST_SEED + number, SynthConfig("clean", max_components=12))
        page.paste(ImageOps.contain(figure, (1000, 700)), (120, 120))
        text = "The loop settles once the divided clock follows the reference, as the figure shows.\n" * 25
        ImageDraw.Draw(page).text((120, 900), text, "black", font_size=22)
        page.save(path, append=number > 0, resolution=150)
    return path


def writing(folder: Path, *arguments: str | Path) -> Command:
    return [*DIAGRAMNET, *arguments, "--out", folder / "out"]


CASES: dict[str, Callable[[Path, int], Command]] = {
    "synth": synth,
    "recognize": lambda folder, size: writing(folder, "recognize", images(folder, size)),
    "crowded": lambda folder, size: writing(folder, "recognize", crowded(folder, size)),
    "pdf": lambda folder, size: writing(folder, "recognize", pdf(folder, size)),
    "api": lambda folder, size: [sys.executable, "-c", API_LOOP, images(folder, size)],
    "annotate": lambda folder, size: writing(folder, "annotate", images(folder, size)),
    "review": lambda folder, size: [sys.executable, "-c", OPEN_REVIEW, split(folder, size)],
    "stats": lambda folder, size: [*DIAGRAMNET, "stats", split(folder, size)],
    "score": lambda folder, size: [*DIAGRAMNET, "score", *[split(folder, size)] * 2],
    "report": lambda folder, size: writing(folder, "score", *[split(folder, size)] * 2),
    "import": import_coco,
    "contest": lambda folder, size: writing(folder, "export", "contest", split(folder, size)),
    "sharegpt": lambda folder, size: writing(folder, "export", "sharegpt", split(folder, size)),
    "first_step": lambda folder, size: first_step(folder, split(folder, size).parent),
    "first_step_crowded": lambda folder, size: [
        *first_step(folder, crowded(folder, size).parents[1]),
        "data.train_split=split",
        "data.val_split=null",
        "data.per_diagram.connection=null",
    ],
}


def prepare(name: str, folder: Path, size: int) -> Command:
    return CASES[name](folder, size)


def measure(command: Command, cache: Path) -> str:
    started = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"DIAGRAMNET_CACHE": str(cache)}
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    wall = time.perf_counter() - started
    return f"{usage.ru_utime + usage.ru_stime:.1f} s CPU, {wall:.1f} s wall, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+", metavar="CASE=SIZE", help=", ".join(CASES))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs here, for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        root.mkdir(parents=True, exist_ok=True)
        for case in arguments.cases:
            name, _, size = case.partition("=")
            if name not in CASES or not size.isdecimal():
                parser.error(f"{case!r} is not CASE=SIZE")
            with tempfile.TemporaryDirectory(dir=root) as folder:
                # A child's peak memory starts from its parent's, so this process must stay small.
                with ProcessPoolExecutor(1) as pool:
                    command = pool.submit(prepare, name, Path(folder), int(size)).result()
                print(f"{case}: {measure(command, Path(folder, 'cache'))}", flush=True)


if __name__ == "__main__":
    main()
