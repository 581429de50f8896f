"""CPU time and peak memory of the everyday commands, on synthetic inputs of any size.

    uv run benchmarks/scale.py recognize=1 recognize=100 crowded=250 pdf=100 stats=1000

Making the inputs is not timed. Memory is that of the largest process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from diagramnet.data.synth import SynthConfig, generate, write_split

Command = list[str | Path]
DIAGRAMNET: Command = [sys.executable, "-m", "diagramnet.cli"]
API_LOOP = """
import sys, pathlib
from diagramnet.workflow import recognize
for path in pathlib.Path(sys.argv[1]).iterdir():
    recognize(path)
"""
FIRST_SEED = 9_000_000
A4_AT_150_DPI = 1240, 1754


def images(folder: Path, count: int) -> Path:
    write_split(folder / "split", range(FIRST_SEED, FIRST_SEED + count))
    return folder / "split" / "images"


def crowded(folder: Path, components: int) -> Path:
    config = SynthConfig("clean", components, components, families=("network",))
    write_split(folder / "split", [FIRST_SEED], config)
    return folder / "split" / "images"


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


def recognize(source: Path, folder: Path) -> Command:
    return [*DIAGRAMNET, "recognize", source, "--out", folder / "out"]


CASES: dict[str, Callable[[Path, int], Command]] = {
    "recognize": lambda folder, size: recognize(images(folder, size), folder),
    "crowded": lambda folder, size: recognize(crowded(folder, size), folder),
    "pdf": lambda folder, size: recognize(pdf(folder, size), folder),
    "api": lambda folder, size: [sys.executable, "-c", API_LOOP, images(folder, size)],
    "annotate": lambda folder, size: [*DIAGRAMNET, "annotate", images(folder, size), "--out", folder / "out"],
    "synth": lambda folder, size: [
        *DIAGRAMNET,
        "synth",
        f"data.synthetic={size}",
        f"run.dir={folder / 'out'}",
    ],
    "stats": lambda folder, size: [*DIAGRAMNET, "stats", images(folder, size).parent],
}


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
    for case in parser.parse_args().cases:
        name, _, size = case.partition("=")
        if name not in CASES or not size.isdecimal():
            parser.error(f"{case!r} is not CASE=SIZE")
        with tempfile.TemporaryDirectory() as scratch:
            command = CASES[name](Path(scratch), int(size))
            print(f"{case}: {measure(command, Path(scratch, 'cache'))}", flush=True)


if __name__ == "__main__":
    main()
