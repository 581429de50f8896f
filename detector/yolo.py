"""ultralytics, kept off the network and made fast on a CPU. Nothing else imports it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from ..runtime.offline import disable_telemetry
from ..runtime.precision import has_native_bf16

disable_telemetry()  # ultralytics reads the switches as it is imported.

from ultralytics import YOLO  # noqa: E402
from ultralytics.models.yolo.detect import DetectionTrainer  # noqa: E402
from ultralytics.utils import USER_CONFIG_DIR, callbacks, downloads, patches  # noqa: E402

# Its replacement turns every unreadable image in the process into an attempt to install a HEIF plug-in.
Image.open = patches._image_open
# The original drops apostrophes from a path, then asks GitHub for the file that it cannot find.
downloads.attempt_download_asset = lambda file, *_, **__: str(file)


class Trainer(DetectionTrainer):
    """The stock trainer without its third-party loggers, and with bf16 and channels-last on a CPU."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        # The font is only for plots, which are off, but a missing one is downloaded.
        (USER_CONFIG_DIR / "Arial.ttf").touch()
        threads = torch.get_num_threads()
        super().__init__(overrides=overrides)
        torch.set_num_threads(threads)  # ultralytics leaves a core idle.
        self.callbacks = callbacks.get_default_callbacks()

    def _setup_train(self) -> None:
        super()._setup_train()
        if self.device.type == "cpu":
            # Changed after the averaged copy is made, since that copy is the one saved.
            model: Any = self.model
            model.to(memory_format=torch.channels_last)
            model._predict_once = partial(_predict_on_cpu, model._predict_once)


def _predict_on_cpu(predict: Callable, images: torch.Tensor, *_: Any) -> dict[str, Any]:
    with torch.autocast("cpu", torch.bfloat16, enabled=has_native_bf16()):
        output = predict(images.contiguous(memory_format=torch.channels_last))
    feats = [level.detach().float() for level in output["feats"]]
    return {"boxes": output["boxes"].float(), "scores": output["scores"].float(), "feats": feats}


def publish(checkpoint: Path, out: Path, image_size: int) -> Path:
    """Write `detector.pt` and `detector.onnx`, without the paths and git details that ultralytics records.

    The ONNX input's shape is free, and its metadata keeps the trained size.
    """
    saved = torch.load(checkpoint, map_location="cpu", weights_only=False)
    model = saved.get("ema") or saved["model"]
    model.args, model.pt_path = {}, None
    torch.save({"model": model, "train_args": {"task": "detect"}}, out / "detector.pt")
    return Path(
        YOLO(out / "detector.pt").export(format="onnx", imgsz=image_size, dynamic=True, simplify=False)
    )
