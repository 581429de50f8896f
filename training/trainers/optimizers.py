"""Optimisers beyond Trainer's own: a rate for the vision tower, and Muon."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import torch
from torch.nn import Parameter

from ...vlm.backbone import Backbone
from ..config.trainers import TrainConfig

_MOMENTUM = 0.95
# Five rounds of this odd polynomial bring all singular values near 1.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ROUNDS = 5
# The typical size of an AdamW update. Matching it lets one learning rate serve both methods.
_UPDATE_RMS = 0.2


def build_optimizer(
    config: TrainConfig, backbone: Backbone, decayed: Collection[Parameter]
) -> torch.optim.AdamW:
    model = backbone.model
    vision = set(backbone.vision_parameters())
    tables = {model.get_input_embeddings().weight, model.get_output_embeddings().weight}
    members: dict[tuple[float, float, bool], list[Parameter]] = defaultdict(list)
    for parameter in model.parameters():
        if parameter.requires_grad:
            rate = (parameter in vision and config.vision_learning_rate) or config.learning_rate
            decay = config.weight_decay if parameter in decayed else 0.0
            is_matrix = config.optimizer == "muon" and parameter.ndim > 1 and parameter not in tables
            members[rate, decay, is_matrix].append(parameter)
    groups = [
        {"params": parameters, "lr": rate, "weight_decay": decay, "is_matrix": is_matrix}
        for (rate, decay, is_matrix), parameters in members.items()
    ]
    return (
        Muon(groups, backbone.dtype) if config.optimizer == "muon" else torch.optim.AdamW(groups, fused=True)
    )


class Muon(torch.optim.AdamW):
    """Moves each matrix along its momentum, made orthogonal, and all other weights as AdamW does.

    torch's Muon takes matrices alone and one at a time, and a Trainer takes one optimiser.
    """

    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype) -> None:
        super().__init__(groups, fused=True)
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for group in self.param_groups:
            by_shape: dict[torch.Size, list[Parameter]] = defaultdict(list)
            for parameter in group["params"]:
                if group["is_matrix"] and parameter.grad is not None:
                    by_shape[parameter.shape].append(parameter)
            for matrices in by_shape.values():
                self._move(matrices, group["lr"], group["weight_decay"])
        super().step()

    def _move(self, matrices: list[Any], rate: float, decay: float) -> None:
        directions = []
        for matrix in matrices:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            self.state[matrix].setdefault("step", torch.tensor(0.0))  # AdamW expects one when it resumes.
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            directions.append(matrix.grad.lerp(momentum, _MOMENTUM).flatten(1))
            matrix.grad = None  # So that AdamW passes over it.
        updates = _orthogonal(torch.stack(directions).to(self._dtype))
        size = rate * _UPDATE_RMS * max(updates.shape[1:]) ** 0.5
        for matrix, update in zip(matrices, updates, strict=True):
            matrix.mul_(1 - rate * decay).sub_(update.reshape(matrix.shape), alpha=size)


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """From [count, rows, columns] to the same."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT  # [count, rows, rows]
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
