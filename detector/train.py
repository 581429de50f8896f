"""The `detector` stage: single-class YOLO11-nano, exported to ONNX."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from ..data.contrast import on_light_paper, rescale
from ..data.images import load_image
from ..data.splits import Example
from ..runtime.atomic import write_json
from ..runtime.precision import has_native_bf16
from .config import DetectorConfig
from .infer import SHIPPED_WEIGHTS
from .yolo import Trainer, publish

STARTING_POINTS = {"scratch": "yolo11n.yaml", "shipped": str(SHIPPED_WEIGHTS.with_suffix(".pt"))}


def train_detector(
    config: DetectorConfig,
    train: Sequence[Example],
    val: Sequence[Example],
    out: Path,
    log: Callable[[dict[str, float]], None],
) -> Path:
    """Train, or resume from `out`, and leave `detector.onnx` and `detector.pt` there."""
    work = out.resolve() / "work"
    dataset = write_dataset(work / "data", train, val, config.image_size)
    last = work / "yolo" / "weights" / "last.pt"
    overrides = _overrides(config) | {"data": str(dataset), "project": str(work), "name": "yolo"}
    if _is_unfinished(last, config.epochs):
        overrides["resume"] = str(last)
    trainer = Trainer(overrides)
    trainer.add_callback("on_model_save", lambda _: log(_epoch_metrics(trainer)))
    trainer.train()
    # The last epoch, not the best: the rate has decayed, and `val` may be tiny or synthetic.
    weights = publish(trainer.last, out, config.image_size)
    shutil.rmtree(work)
    return weights


def _overrides(config: DetectorConfig) -> dict[str, Any]:
    return {
        "model": STARTING_POINTS.get(config.weights, config.weights),
        "imgsz": config.image_size,
        "epochs": config.epochs,
        "batch": config.batch_size,
        "nbs": config.batch_size,
        "optimizer": "AdamW",
        "lr0": config.learning_rate,
        "momentum": 0.9,
        "warmup_epochs": config.warmup_epochs,
        "warmup_bias_lr": 0.0,
        "close_mosaic": config.plain_epochs,
        "seed": config.seed,
        "amp": "bf16" if torch.cuda.is_available() and has_native_bf16() else False,
        # The images are grey, and a diagram is as valid upside down.
        "hsv_h": 0.0,
        "hsv_s": 0.0,
        "hsv_v": 0.2,
        "flipud": 0.2,
        "scale": 0.4,
        "deterministic": False,
        "plots": False,
        "exist_ok": True,
    }


def _is_unfinished(checkpoint: Path, epochs: int) -> bool:
    return checkpoint.exists() and 0 <= torch.load(checkpoint, weights_only=False)["epoch"] < epochs - 1


def _epoch_metrics(trainer: Any) -> dict[str, float]:
    metrics = {"epoch": trainer.epoch + 1, **trainer.label_loss_items(trainer.tloss), **trainer.metrics}
    return {name.removesuffix("(B)"): float(value) for name, value in metrics.items()}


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
