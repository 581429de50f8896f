"""The compound reward in the form that verl's reward manager calls."""

from functools import cache

from pydantic import TypeAdapter

from ...rewards.compound import RewardWeights, reward
from ...tasks.samples import Sample


def compute_score(solution_str: str, ground_truth: str, weights: str, **_: object) -> dict[str, float]:
    """`ground_truth` is a whole `Sample`, and `weights` a `RewardWeights`, both as JSON."""
    parts = reward(Sample.from_json(ground_truth), solution_str, _read_weights(weights))
    # verl stacks these over a batch of mixed tasks, so only the parts that every task has can go.
    return {"score": parts["total"], "format": parts["format"], "accuracy": parts["accuracy"]}


@cache
def _read_weights(text: str) -> RewardWeights:
    return TypeAdapter(RewardWeights).validate_json(text)
