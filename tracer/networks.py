"""The tracer's two networks: one scores every move along the ink, and one judges the routes found."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .features import ARM_FEATURES, MOVE_FEATURES, PATCH_SIDE, PATCH_STEPS
from .routes import PAIR_FEATURES

WIRE_LAYERS = 4
EDGE_LAYERS = 2
# The first move features say how far a turn goes straight on, right and left.
TURN_DIRECTIONS = 3


class WireNetwork(nn.Module):
    """Looks at each arm, shares that along the strokes, and gives every move a logit and a state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = nn.Sequential(
            nn.Conv2d(2 * len(PATCH_STEPS), 32, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(32, 48, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(48, 64, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(64 * (PATCH_SIDE // 8) ** 2, width),
            nn.LayerNorm(width),
        )
        for layer in self.look:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
        self.describe = _mlp(ARM_FEATURES, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(WIRE_LAYERS + 1))
        self.layers = nn.ModuleList(_mlp((5 + TURN_DIRECTIONS) * width, width) for _ in range(WIRE_LAYERS))
        self.angle = nn.Linear(MOVE_FEATURES, width)
        self.move = _mlp(3 * width, width)
        self.score = nn.Sequential(nn.GELU(), nn.Linear(width, 1))

    def forward(
        self, patches: Tensor, arms: Tensor, groups: Tensor, moves: Tensor, move_features: Tensor
    ) -> tuple[Tensor, Tensor]:
        state = self.look(patches.permute(0, 3, 1, 2) / 255).float() + self.describe(arms)
        twin, net, box = groups.unbind(1)
        arrival, departure = moves.unbind(1)
        is_port = (box > 0)[:, None].float()
        for norm, layer in zip(self.norms, self.layers, strict=False):
            own = norm(state)
            beyond = own.index_select(0, departure)[:, None] * move_features[:, :TURN_DIRECTIONS, None]
            context = [
                own,
                own.index_select(0, twin),
                _sum_by(arrival, beyond.flatten(1), own.shape[0]),
                _group_mean(net, own, is_port),
                _group_mean(box, own, is_port),
                _group_mean(torch.zeros_like(box), own, is_port),
            ]
            state = state + layer(torch.cat(context, 1))
        state = self.norms[-1](state)
        sides = [state.index_select(0, arrival), state.index_select(0, departure), self.angle(move_features)]
        move_state = self.move(torch.cat(sides, 1))
        return self.score(move_state)[:, 0].float() + 2, move_state.float()


class EdgeNetwork(nn.Module):
    """Weighs each route against its reverse and against the other routes of its two boxes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.route = nn.Sequential(nn.LayerNorm(3 * width), nn.Dropout(0.2), _mlp(3 * width, width))
        self.describe = _mlp(PAIR_FEATURES + 3, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(EDGE_LAYERS))
        self.layers = nn.ModuleList(_mlp(6 * width, width) for _ in range(EDGE_LAYERS))
        self.score = nn.Linear(width, 1)
        self.slope, self.offset = 1.0, 0.0  # Set by calibration, after training.

    def forward(
        self, logits: Tensor, move_states: Tensor, steps: Tensor, pairs: Tensor, geometry: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each pair's logit as an edge, and the logit of its route alone."""
        source, target, reverse, first = pairs.unbind(1)
        taken = steps.clamp(min=0)
        costs = functional.softplus(-logits)[taken] * (steps >= 0)
        cost = costs.sum(1).clamp(min=1e-4)
        route_logit = -cost - torch.log(1 - torch.exp(-cost))
        likelihood = torch.exp(-cost).detach()[:, None]
        weakest = taken.gather(1, costs.argmax(1, keepdim=True))[:, 0]
        key_moves = torch.cat([move_states.index_select(0, i) for i in (first, weakest, taken[:, 0])], 1)
        evidence = route_logit.clamp(-12, 8)
        facts = [geometry, evidence[:, None] / 4, likelihood, likelihood[reverse]]
        state = self.route(key_moves) + self.describe(torch.cat(facts, 1))
        box_count = source.max() + 1
        for norm, layer in zip(self.norms, self.layers, strict=True):
            own = norm(state)
            sent = own * likelihood
            outgoing, incoming = _sum_by(source, sent, box_count), _sum_by(target, sent, box_count)
            rivals = [outgoing[source] - sent, incoming[target] - sent, incoming[source], outgoing[target]]
            state = state + layer(torch.cat([own, own[reverse], *(rival / 2 for rival in rivals)], 1))
        return (evidence + self.score(state)[:, 0].float()) * self.slope + self.offset, route_logit


def _mlp(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width))


def _sum_by(index: Tensor, values: Tensor, count: int | Tensor) -> Tensor:
    sums = values.new_zeros((count, values.shape[1]))  # pyright: ignore[reportArgumentType, reportCallIssue]
    return sums.scatter_add(0, index[:, None].expand_as(values), values)


def _group_mean(group: Tensor, values: Tensor, weights: Tensor) -> Tensor:
    count = group.max() + 1
    means = _sum_by(group, values * weights, count) / _sum_by(group, weights, count).clamp(min=1)
    return means.index_select(0, group)
