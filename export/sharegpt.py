"""Instruction samples in the ShareGPT form that LLaMA-Factory trains on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..runtime.atomic import write_json
from ..tasks.samples import Picture, Sample

DATASET = "diagramnet"
_MEDIA_TAG = re.compile(r"<(image|video|audio)>")


def write_sharegpt(samples: Iterable[Sample], folder: Path) -> int:
    """Write the samples, their pictures and `dataset_info.json`, and return the number of samples."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    files: dict[Picture, str] = {}
    rows = []
    for sample in samples:
        if (picture := sample.picture) and picture not in files:
            # Through our loader, so that the trainer sees the upright, opaque pixels that the boxes refer to.
            files[picture] = f"images/{len(files):06d}.png"
            picture.load().save(folder / files[picture], compress_level=3)
        rows.append(_row(sample, [files[picture]] if picture else []))
    write_json(folder / f"{DATASET}.json", rows)
    columns = {"messages": "conversations", "images": "images"}
    info = {"file_name": f"{DATASET}.json", "formatting": "sharegpt", "columns": columns}
    write_json(folder / "dataset_info.json", {DATASET: info})
    return len(rows)


def _row(sample: Sample, images: list[str]) -> dict[str, Any]:
    # LLaMA-Factory expects one file for each tag, so a tag in a user's text must not read as one.
    prompt, target = (_MEDIA_TAG.sub(r"< \1>", text) for text in (sample.prompt.text, sample.target))
    turns = [{"from": "human", "value": "<image>" * len(images) + prompt}, {"from": "gpt", "value": target}]
    # A file name may not be UTF-8, and the trainer's reader refuses the escapes that would stand for it.
    identifier = os.fsencode(sample.id).decode(errors="backslashreplace")
    return {"id": identifier, "conversations": turns, "images": images}
