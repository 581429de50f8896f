"""Samples as the parquet file that verl reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset

from ...runtime.atomic import replacing
from ...tasks.samples import Picture, Sample
from ...vlm.encoding import Encoder
from ...vlm.view import View


@dataclass(frozen=True)
class Rows:
    path: Path
    count: int
    longest_prompt: int
    """In tokens, with its image."""


def write_rows(samples: Sequence[Sample], encoder: Encoder, view: View, folder: Path) -> Rows:
    """Each picture is stored once, as the model sees it, so that verl's resizing changes nothing."""
    by_picture: dict[Picture | None, list[Sample]] = {}
    for sample in samples:
        by_picture.setdefault(sample.picture, []).append(sample)
    markup = ["<image>", "<video>", "<audio>", *encoder.tokenizer.all_special_tokens]
    rows, longest = [], 0
    for number, (picture, group) in enumerate(by_picture.items()):
        image, images = None, []
        if picture is not None:
            image = encoder.resize(picture.load())
            path = folder.resolve() / "images" / f"{number}.png"
            with replacing(path) as draft:
                image.save(draft)
            images = [{"image": str(path), "min_pixels": view.multiple**2, "max_pixels": view.max_pixels}]
        texts = [_as_text(sample.prompt.text, markup) for sample in group]
        longest = max(longest, *map(len, encoder.prompts(encoder.root(image), texts)))
        for sample, text in zip(group, texts, strict=True):
            rows.append(
                {
                    "data_source": sample.task,
                    "prompt": [{"role": "user", "content": "<image>" * len(images) + text}],
                    "images": images,
                    "reward_model": {"style": "rule", "ground_truth": sample.to_json()},
                    "extra_info": {"index": len(rows), "id": sample.id},
                }
            )
    with replacing(folder / "train.parquet") as draft:
        Dataset.from_list(rows).to_parquet(draft)
    return Rows(folder.resolve() / "train.parquet", len(rows), longest)


def _as_text(text: str, markup: Sequence[str]) -> str:
    """verl has no escape for a name that spells one of its placeholders, so a space breaks it up."""
    return re.sub("|".join(map(re.escape, markup)), lambda match: f"{match[0][0]} {match[0][1:]}", text)
