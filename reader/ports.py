"""Which loose wires are the diagram's inputs and outputs."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from ..data.diagram import ComponentKind, Diagram, Port
from ..tracer.wiring import LooseWire
from .labels import Phrase, nearest_points
from .phrases import gaps

MIN_CONFIDENCE = 0.45
SAME_PLACE = 10
"""In the sheet's pixels."""
_FAR = 300.0


def port_features(
    diagram: Diagram, wires: Sequence[LooseWire], phrases: Sequence[Phrase], scale: float
) -> np.ndarray:
    """A row for each wire, which ends with the wire network's states. `scale` is the sheet's."""
    enters = np.array([wire.direction == "in" for wire in wires])
    component = np.array([wire.component for wire in wires])
    terminal = np.array([wire.terminal for wire in wires])
    logit = np.array([wire.logit for wire in wires]).clip(-12)
    heading = np.array([wire.heading for wire in wires])
    tips = np.array([_outwards(wire)[-1] for wire in wires])
    roots = np.array([_outwards(wire)[0] for wire in wires])
    boxes = np.array(diagram.boxes)
    tip_boxes = np.tile(tips, 2)[:, None]
    length = np.array([np.linalg.norm(np.diff(wire.route, axis=0), axis=1).sum() for wire in wires])
    words = np.array([p.box for p in phrases if p.log_probability > -2.5 and any(map(str.isalnum, p.text))])
    words = words.reshape(-1, 4)
    to_edges = [np.linalg.norm(nearest_points(tips, edge.route) - tips, axis=1) for edge in diagram.edges]
    starts = np.array([edge.route[0] for edge in diagram.edges]).reshape(-1, 2)
    ends = np.array([edge.route[-1] for edge in diagram.edges]).reshape(-1, 2)
    between_tips = np.linalg.norm(tips[:, None] - tips, axis=2)
    same_terminal = terminal[:, None] == terminal
    same_way = enters[:, None] == enters
    same_component = component[:, None] == component
    same_root = np.linalg.norm(roots[:, None] - roots, axis=2) * scale < SAME_PLACE
    far = _FAR / scale
    lengths = [
        length,
        np.linalg.norm(tips - roots, axis=1),
        np.array([wire.branch_length for wire in wires]) / scale,
        gaps(tip_boxes, boxes).min(1),
        gaps(tip_boxes[:, 0], boxes[component]),
        gaps(tip_boxes, words).min(1, initial=far),
        gaps(tip_boxes + np.tile(heading, 2)[:, None] * 20 / scale, words).min(1, initial=far),
        gaps(tip_boxes - np.tile(heading, 2)[:, None] * 15 / scale, words).min(1, initial=far),
        np.min([np.full(len(wires), far), *to_edges], axis=0),
        np.linalg.norm(roots[:, None] - starts, axis=2).min(1, initial=far),
        np.linalg.norm(roots[:, None] - ends, axis=2).min(1, initial=far),
        np.where(same_terminal, far, between_tips).min(1),
        boxes[:, :2].min(0) - tips,
        tips - boxes[:, 2:].max(0),
        (boxes[:, 2:] - boxes[:, :2])[component],
    ]
    rivalries = [
        same_terminal & same_way,
        same_terminal & ~same_way,
        ~same_terminal & same_root & same_way,
        ~same_terminal & same_root & ~same_way,
        ~same_root & same_component & same_way,
        ~same_root & same_component & ~same_way,
        ~same_terminal & same_way & ~same_component,
    ]
    others = ~np.eye(len(wires), dtype=bool)
    inputs = np.bincount([edge.target for edge in diagram.edges], minlength=len(boxes))[component]
    outputs = np.bincount([edge.source for edge in diagram.edges], minlength=len(boxes))[component]
    kinds = np.array([[c.kind == kind for kind in get_args(ComponentKind)] for c in diagram.components])
    columns = [
        logit / 4,
        np.array(
            [(max(w.reverse_logit, -12) / 4, np.log(w.cost + 0.01), np.log(len(w.route))) for w in wires]
        ),
        enters,
        heading,
        np.abs(heading).max(1) ** 8,
        np.arcsinh(np.column_stack(lengths) * scale / 8),
        *(np.where(rivals & others, logit, -12).max(1) / 4 for rivals in rivalries),
        np.log1p(((between_tips * scale < 60) / same_terminal.sum(1)).sum(1)),
        np.eye(4)[inputs.clip(max=3)],
        np.eye(3)[outputs.clip(max=2)],
        np.where(enters, inputs, outputs) == 0,
        kinds[component],
        np.tile(np.log([len(boxes), len(set(terminal))]), (len(wires), 1)),
        np.array([wire.states for wire in wires]),
    ]
    return np.column_stack(columns).astype(np.float32)


def choose_ports(wires: Sequence[LooseWire], confidences: np.ndarray, scale: float) -> list[Port]:
    """The likely wires, less those that are another reading of a likelier one. They have no names yet."""
    chosen: list[int] = []
    for index in np.argsort(-confidences).tolist():
        is_new = not any(_conflict(wires[index], wires[other], scale) for other in chosen)
        if confidences[index] >= MIN_CONFIDENCE and is_new:
            chosen.append(index)
    ports = [
        Port(
            "", wires[i].direction, wires[i].component, confidence=float(confidences[i]), route=wires[i].route
        )
        for i in chosen
    ]
    return sorted(ports, key=lambda port: (port.direction, port.component))


def _conflict(wire: LooseWire, other: LooseWire, scale: float) -> bool:
    if wire.terminal == other.terminal and wire.direction != other.direction:
        return wire.component == other.component or wire.logit < 0
    apart = np.linalg.norm(np.subtract(_outwards(wire)[0], _outwards(other)[0])) * scale
    return wire.component == other.component and bool(apart < SAME_PLACE)


def _outwards(wire: LooseWire) -> Sequence[tuple[float, float]]:
    return wire.route[::-1] if wire.direction == "in" else wire.route
