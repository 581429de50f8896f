"""Both networks with the route search between them: the loss, and the export to ONNX."""

from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import logit
from torch import Tensor, nn
from torch.nn import functional

from ..runtime.atomic import replacing
from .features import wire_inputs
from .infer import MIN_CANDIDATE_CONFIDENCE, edge_weights
from .networks import EdgeNetwork, WireNetwork
from .routes import RouteSearch, edge_inputs
from .sheet import Sheet
from .strokes import stroke_graph
from .views import TrainingView

# The share of labels taken to be wrong, which bounds what one of them can cost.
LABEL_NOISE = 0.002
# Holds the calibration near no change when there are few edges to fit it on.
CALIBRATION_PRIOR = 5.0


class TracerModel(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.wires = WireNetwork(width)
        self.edges = EdgeNetwork(width)

    def forward(self, view: TrainingView) -> tuple[Tensor, np.ndarray]:
        """The summed loss, and the probability of each edge.

        Labels name only the two ends of an edge, so its likeliest route takes the credit or the blame.
        """
        probability, no_loss = np.zeros(view.connected.shape), torch.zeros((), requires_grad=True)
        if view.inputs is None:
            return no_loss, probability
        logits, states = self.wires(*self._tensors(view.inputs))
        wanted = view.connected if self.training else None
        routes = RouteSearch(view.inputs, logits.detach().cpu().numpy(), len(view.boxes)).best_routes(wanted)
        if not len(routes.pairs):
            return no_loss, probability
        edge_logits, route_logits = self.edges(
            logits, states, *self._tensors(edge_inputs(routes, view.boxes))
        )
        pairs = tuple(routes.pairs.T)
        probability[pairs] = edge_logits.detach().sigmoid().cpu().numpy()
        sign = logits.new_tensor(np.where(view.connected[pairs], 1, -1))
        route_loss = -functional.logsigmoid(sign * route_logits)
        edge_loss = -torch.log(torch.sigmoid(sign * edge_logits) + LABEL_NOISE)
        # Damped but not bounded, so that a true route which starts out unlikely is still learnt.
        return (4 * torch.log1p(route_loss / 4) + edge_loss / 2).sum(), probability

    @torch.no_grad()
    def calibrate(self, views: list[TrainingView]) -> None:
        """Platt scaling on held-out diagrams, since training leaves the model too sure of itself."""
        self.eval()
        probability = np.concatenate([self(view)[1].ravel() for view in views])
        kept = probability >= MIN_CANDIDATE_CONFIDENCE
        logits = logit(probability[kept].clip(max=1 - 1e-7))
        sign = np.where(np.concatenate([view.connected.ravel() for view in views])[kept], 1, -1)

        def loss(line: np.ndarray) -> float:
            misfit = np.logaddexp(0, -sign * np.polyval(line, logits)).sum()
            return misfit + CALIBRATION_PRIOR * np.square(line - [1, 0]).sum()

        self.edges.slope, self.edges.offset = minimize(loss, [1.0, 0.0]).x.tolist()

    def export(self, weights: Path) -> None:
        """Write the wire network to `weights`, and the edge network beside it."""
        self.cpu().eval()
        sheet = _two_joined_boxes()
        inputs = wire_inputs(sheet, stroke_graph(sheet))
        with torch.no_grad():
            logits, states = (output.numpy() for output in self.wires(*self._tensors(inputs)))
        routes = RouteSearch(inputs, np.zeros_like(logits), len(sheet.boxes)).best_routes()
        scored = {"logits": logits, "move_states": states}
        _export(self.edges, scored | edge_inputs(routes, sheet.boxes)._asdict(), edge_weights(weights))
        _export(self.wires, inputs._asdict(), weights)

    def _tensors(self, arrays: tuple[np.ndarray, ...]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.edges.score.weight.device) for array in arrays]


def _two_joined_boxes() -> Sheet:
    """The exporter needs an input to follow through the networks."""
    grey = np.full((100, 300), 255, np.uint8)
    grey[49:52, 80:220] = 0
    return Sheet(grey, np.array([[10.0, 10, 90, 90], [210, 10, 290, 90]]), scale=1)


def _export(network: nn.Module, inputs: dict[str, np.ndarray], path: Path) -> None:
    free_axes = {name: {0: f"{name}_rows"} | ({1: "length"} if name == "steps" else {}) for name in inputs}
    tensors = tuple(map(torch.from_numpy, inputs.values()))
    with replacing(path) as draft:
        torch.onnx.export(
            network, tensors, draft, input_names=list(inputs), dynamic_axes=free_axes, dynamo=False
        )
