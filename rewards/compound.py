"""The paper's compound reward (equations 3 to 7), with every part named so that each gets a curve."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from ..data.text import as_scored
from ..tasks import answers
from ..tasks.prompts import Task
from ..tasks.samples import Sample
from . import measures

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]

PARTS: dict[Task, dict[str, Callable[[Any, Any], float]]] = {
    "listing": {"f1": measures.f1, "length": measures.length, "order": measures.order},
    "localization": {"iou": measures.iou},
    "connection": {"f1": measures.f1, "length": measures.length},
    "qa": {"exact": measures.exact_match},
}


@dataclass(frozen=True)
class TaskWeights:
    """Weights are relative: `format` against `accuracy`, and the parts of accuracy against each other."""

    format: Weight
    accuracy: Weight
    parts: dict[str, Weight]

    def __post_init__(self) -> None:
        if not (self.format + self.accuracy and sum(self.parts.values())):
            raise ValueError("the weights must not all be 0")


@dataclass(frozen=True)
class RewardWeights:
    """The values are in conf/reward."""

    listing: TaskWeights
    localization: TaskWeights
    connection: TaskWeights
    qa: TaskWeights

    def __post_init__(self) -> None:
        for task, parts in PARTS.items():
            if set(getattr(self, task).parts) != set(parts):
                raise ValueError(f"the parts of {task} are {', '.join(parts)}")


def reward(sample: Sample, completion: str, weights: RewardWeights) -> dict[str, float]:
    """`total`, `format`, `accuracy` and the task's parts, each from 0 to 1. An unparsable answer gets 0."""
    own: TaskWeights = getattr(weights, sample.task)
    try:
        parts, well_formed = _parts(sample, completion), 1.0
    except answers.Unparsable:
        parts, well_formed = dict.fromkeys(PARTS[sample.task], 0.0), 0.0
    accuracy = _mean(parts, own.parts)
    both = {"format": well_formed, "accuracy": accuracy}
    return {"total": _mean(both, {"format": own.format, "accuracy": own.accuracy}), **both, **parts}


def meaning(sample: Sample, text: str) -> Hashable:
    """What an answer says, however it is spelt: names, corners, indices or one result."""
    match sample.task:
        case "listing":
            return tuple("".join(name.split()).casefold() for name in answers.parse_listing(text))
        case "localization":
            return answers.parse_box(text, sample.box_format)
        case "connection":
            return tuple(answers.parse_connection(text, sample.prompt))
        case "qa":
            return as_scored(answers.parse_qa(text, sample.prompt)[1])


def _parts(sample: Sample, completion: str) -> dict[str, float]:
    predicted, truth = meaning(sample, completion), meaning(sample, sample.target)
    return {name: measure(predicted, truth) for name, measure in PARTS[sample.task].items()}


def _mean(values: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weight * values[name] for name, weight in weights.items()) / sum(weights.values())
