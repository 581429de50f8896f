"""The `tracer` stage: train both networks on labelled edges, and export the epoch that is best on `val`."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from ..data.splits import Example
from ..runtime.atomic import replacing
from ..runtime.errors import UserError
from ..runtime.precision import has_native_bf16
from ..runtime.progress import progress
from .config import TracerConfig
from .infer import MIN_CONFIDENCE
from .model import TracerModel
from .views import TrainingView, Views

WEIGHT_DECAY = 0.05
WARMUP_SHARE = 0.01
MAX_GRADIENT_NORM = 5.0


def train_tracer(
    config: TracerConfig,
    train: Sequence[Example],
    val: Sequence[Example],
    out: Path,
    log: Callable[[dict[str, float]], None],
) -> Path:
    """Train, or resume from `out`, and leave `tracer.onnx` and `tracer.edges.onnx` there."""
    train_views, val_views = Views(train), Views(val)
    if not len(train_views) or not len(val_views):
        raise UserError("the tracer needs diagrams with edges in both train and val")
    torch.manual_seed(config.seed)
    model = TracerModel(config.width).to("cuda" if torch.cuda.is_available() else "cpu")
    optimizers = _optimizers(model)
    parts = [model, *optimizers]
    checkpoint = out / "last.pt"
    state = {"epoch": 0, "best_score": -1.0}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu")
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
    held_out = list(_load(val_views, [(number, None) for number in range(len(val_views))], config))

    for epoch in range(state["epoch"], config.epochs):
        loss = _train_epoch(model, optimizers, train_views, epoch, config)
        metrics = _validate(model, held_out)
        log({"epoch": epoch + 1, "train/loss": loss, **metrics})
        if metrics["val/exact_outputs"] >= state["best_score"]:
            best = {name: value.clone() for name, value in model.state_dict().items()}
            state |= {"best_score": metrics["val/exact_outputs"], "best": best}
        state |= {"epoch": epoch + 1, "parts": [part.state_dict() for part in parts]}
        with replacing(checkpoint) as draft:
            torch.save(state, draft)

    model.load_state_dict(state["best"])
    model.calibrate(held_out)
    model.export(out / "tracer.onnx")
    return out / "tracer.onnx"


def _optimizers(model: TracerModel) -> list[torch.optim.Optimizer]:
    matrices = [p for p in model.parameters() if p.ndim == 2 and len(p) > 1]
    others = [p for p in model.parameters() if p.ndim != 2 or len(p) == 1]
    return [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY, fused=True),
    ]


def _load(views: Views, keys: list[tuple[int, int | None]], config: TracerConfig) -> Iterable[TrainingView]:
    return DataLoader(views, batch_size=None, sampler=keys, num_workers=config.workers, collate_fn=_as_it_is)


def _as_it_is(view: Any) -> TrainingView:
    """The default would turn the arrays into tensors."""
    return view


def _train_epoch(
    model: TracerModel,
    optimizers: list[torch.optim.Optimizer],
    views: Views,
    epoch: int,
    config: TracerConfig,
) -> float:
    # Seeded by epoch, so that a resumed run goes on as an unbroken one would.
    random = np.random.default_rng([config.seed, epoch])
    torch.manual_seed(random.integers(2**32))
    keys = [(int(number), int(random.integers(2**63))) for number in random.permutation(len(views))]
    device = next(model.parameters()).device.type
    model.train()
    total = 0.0
    counted = progress(range(1, len(views) + 1), f"Epoch {epoch + 1}")
    for done, view in zip(counted, _load(views, [*keys], config), strict=True):
        with torch.autocast(device, torch.bfloat16, enabled=has_native_bf16()):
            loss = model(view)[0] / len(view.boxes)
        (loss / config.batch_size).backward()
        total += loss.item()
        if done % config.batch_size and done < len(views):
            continue
        finished = (epoch + (done - 0.5) / len(views)) / config.epochs
        for group in chain.from_iterable(optimizer.param_groups for optimizer in optimizers):
            group["lr"] = config.learning_rate * min(finished / WARMUP_SHARE, 1 - finished)
        torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        for optimizer in optimizers:
            optimizer.step()
        model.zero_grad()
    return total / len(views)


@torch.no_grad()
def _validate(model: TracerModel, views: list[TrainingView]) -> dict[str, float]:
    """`exact_outputs` is S3 given the labelled boxes."""
    model.eval()
    losses, exact = [], []
    for view in views:
        loss, probability = model(view)
        losses.append(loss.item() / len(view.boxes))
        exact.append(((probability >= MIN_CONFIDENCE) == view.connected).all(1).mean())
    return {"val/loss": float(np.mean(losses)), "val/exact_outputs": float(np.mean(exact))}
