"""What the reader's networks share."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ...runtime.atomic import replacing


class Residual(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, features: Tensor) -> Tensor:
        return features + self.inner(features)


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int | tuple[int, int] = 1, dilation: int = 1
) -> nn.Sequential:
    padding = (kernel - 1) // 2 * dilation
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def set_learning_rate(optimizer: torch.optim.Optimizer, peak: float, progress: float) -> None:
    """A short warm-up, a plateau, and a straight descent as `progress` goes from 0 to 1."""
    for group in optimizer.param_groups:
        group["lr"] = peak * min(0.05 + progress / 0.02, 1, (1.005 - progress) / 0.6)


def export(
    network: nn.Module, inputs: dict[str, Tensor], free_axes: dict[str, dict[int, str]], path: Path
) -> None:
    with replacing(path) as draft:
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            draft,
            input_names=list(inputs),
            dynamic_axes=free_axes,
            dynamo=False,
        )
