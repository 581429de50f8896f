"""The small networks: one that looks at a patch, for kinds, and one that weighs features."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..patches import PATCH_SIDE
from .layers import Residual, convolution, export, set_learning_rate

PATCH_BATCH = 64


class PatchNetwork(nn.Module):
    def __init__(self, layers: int, facts: int, classes: int) -> None:
        super().__init__()
        self.look = nn.Sequential(
            convolution(layers, 32, kernel=4, stride=2),
            convolution(32, 32, stride=2),
            Residual(convolution(32, 32)),
            convolution(32, 64, stride=2),
            Residual(convolution(64, 64)),
            convolution(64, 64, stride=2),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(64 * (PATCH_SIDE // 16) ** 2, 96),
        )
        self.describe = nn.Linear(facts, 96)
        self.decide = nn.Sequential(nn.ReLU(), nn.Linear(96, classes))

    def forward(self, patches: Tensor, facts: Tensor) -> Tensor:
        pixels = (patches / 255).contiguous(memory_format=torch.channels_last)
        return self.decide(self.look(pixels) + self.describe(facts)).float()

    def export(self, patches: np.ndarray, facts: np.ndarray, path: Path) -> None:
        inputs = {"patches": torch.from_numpy(patches[:2]), "facts": torch.from_numpy(facts[:2])}
        export(self, inputs, {name: {0: "rows"} for name in inputs}, path)


class Scorer(nn.Module):
    """A logit for each row of features. The last `states` are many and noisy, so they are squeezed."""

    def __init__(self, features: Tensor, states: int = 0, width: int = 128) -> None:
        super().__init__()
        self.plain = features.shape[1] - states
        self.mean = nn.Buffer(features.mean(0))
        self.spread = nn.Buffer(features.std(0).clamp(min=0.2))
        self.squeeze = nn.Sequential(nn.Dropout(0.3), nn.Linear(states, 24)) if states else nn.Identity()
        self.layers = nn.Sequential(
            nn.Linear(self.plain + 24 * bool(states), width),
            nn.GELU(),
            nn.Dropout(0.15),
            nn.Linear(width, width),
            nn.GELU(),
            nn.Dropout(0.15),
            nn.Linear(width, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        standard = (features - self.mean) / self.spread
        rows = torch.cat([standard[:, : self.plain], self.squeeze(standard[:, self.plain :])], 1)
        return self.layers(rows)[:, 0].float()


class Committee(nn.Module):
    """The mean of several scorers, which is less often sure and wrong than one."""

    def __init__(self, members: list[Scorer]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.mean = members[0].mean

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features) for member in self.members]).mean(0)


def fit(network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, decay: float) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    network.train()
    for step in range(steps):
        set_learning_rate(optimizer, rate, step / steps)
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
            value = loss()
        value.backward()
        optimizer.step()
    network.eval()


def fit_patches(
    patches: np.ndarray, facts: np.ndarray, labels: np.ndarray, classes: int, steps: int
) -> PatchNetwork:
    network = PatchNetwork(patches.shape[1], facts.shape[1], classes).to(memory_format=torch.channels_last)

    def loss() -> Tensor:
        rows = np.random.randint(len(labels), size=PATCH_BATCH)
        pixels = _jittered(torch.from_numpy(patches[rows]).float())
        logits = network(pixels, torch.from_numpy(facts[rows]))
        return functional.cross_entropy(logits, torch.from_numpy(labels[rows]), label_smoothing=0.01)

    fit(network, loss, steps, rate=4e-3, decay=0.1)
    return network


@torch.autocast("cpu", enabled=False)
def _jittered(patches: Tensor) -> Tensor:
    count = len(patches)
    flips = torch.where(torch.rand(count, 2) < 0.4, -1, 1)
    zoom = (torch.randn(count, 1) * 0.09 + torch.randn(count, 2) * 0.04).exp()
    theta = torch.cat([torch.diag_embed(zoom * flips), torch.randn(count, 2, 1) * 0.04], 2)
    grid = functional.affine_grid(theta, list(patches.shape), align_corners=False)
    moved = functional.grid_sample(patches, grid, align_corners=False)
    moved[:, 0] = 255 * (moved[:, 0] / 255).clamp(min=1e-4) ** (torch.randn(count, 1, 1) * 0.3).exp()
    return moved


def fit_bags(
    features: np.ndarray, bags: np.ndarray, wanted: np.ndarray, steps: int, states: int = 0, batch: int = 128
) -> Scorer:
    """Labels say only whether a bag of rows holds a true one, so its best row takes the credit or the blame.

    `bags` numbers the bag of each row, and `wanted` is the label of each bag.
    """
    rows = torch.from_numpy(features)
    network = Scorer(rows, states)
    order = np.argsort(bags, kind="stable")
    bounds = np.searchsorted(bags[order], np.arange(len(wanted) + 1))
    sizes = np.diff(bounds)

    def loss() -> Tensor:
        drawn = np.random.randint(len(wanted), size=batch)
        members = np.concatenate([order[bounds[bag] : bounds[bag + 1]] for bag in drawn])
        owner = np.repeat(np.arange(batch), sizes[drawn])
        # Only the two best rows of a bag get a gradient, which is far cheaper than all of them.
        with torch.no_grad():
            padded = np.resize(members, len(members) + -len(members) % 256)
            first_look = network.eval()(rows[padded])[: len(members)].numpy()
        ranked = members[np.lexsort((-first_look, owner))]
        starts = np.cumsum(sizes[drawn]) - sizes[drawn]
        has_second = sizes[drawn] > 1
        logits = network.train()(rows[ranked[np.stack([starts, starts + has_second]).ravel()]]).view(2, -1)
        best = torch.where(torch.from_numpy(has_second), (2 * logits).logsumexp(0) / 2, logits[0])
        return functional.binary_cross_entropy_with_logits(best, torch.from_numpy(wanted[drawn]).float())

    fit(network, loss, steps, rate=3e-3, decay=0.2)
    return network


def export_scorer(network: Scorer | Committee, path: Path) -> None:
    export(network, {"features": torch.zeros(2, len(network.mean))}, {"features": {0: "rows"}}, path)
