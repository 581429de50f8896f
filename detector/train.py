"""The `detector` stage: single-class YOLO11-nano, exported to ONNX."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ..data.splits import Example
from ..runtime.precision import has_native_bf16
from .config import DetectorConfig
from .dataset import write_dataset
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
