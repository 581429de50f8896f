"""Where GRPO's answers come from: our shared-prefix decoding, or TRL's vLLM."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ...tasks.samples import Sample
from ...vlm.backbone import Backbone
from ...vlm.choosing import Request
from ...vlm.decoding import Inquiry, decode
from ...vlm.encoding import Branch, Prefix, Tokens
from ...vlm.interface import Sampling
from ..config.trainers import GrpoConfig


@dataclass(frozen=True)
class RolloutGroup:
    sample: Sample
    branch: Branch
    """The prompt."""
    answers: list[Tokens]
    log_probs: Sequence[Sequence[float]]
    """Of each answer's tokens, if a sampler other than the policy itself drew them."""


def shared_rollouts(
    backbone: Backbone,
    config: GrpoConfig,
    trees: Sequence[list[Sample]],
    prefixes: Sequence[Prefix],
    sampling: Sampling,
    seeds: Sequence[int],
) -> list[list[RolloutGroup]]:
    """A group for each sample of each tree. It is unconstrained, as the format is part of what is learnt."""

    def request(prefix: Prefix, sample: Sample) -> Request:
        branch = backbone.encoder.branch(prefix, sample.prompt, sample.target)
        # Reasoning may be long. Any other answer of several times its target's length is wrong anyway.
        room = config.max_new_tokens if sample.task == "qa" else 3 * len(branch.answer) + 16
        return Request(branch._replace(answer=[]), min(room, config.max_new_tokens))

    inquiries = [
        Inquiry(prefix, [request(prefix, sample) for sample in tree], seed)
        for tree, prefix, seed in zip(trees, prefixes, seeds, strict=True)
    ]
    return [
        [
            RolloutGroup(sample, asked.branch, answers, [()] * sampling.count)
            for sample, asked, answers in zip(tree, inquiry.requests, drawn, strict=True)
        ]
        for tree, inquiry, drawn in zip(trees, inquiries, decode(backbone, inquiries, sampling), strict=True)
    ]


def vllm_rollouts(
    trainer: Any, trees: Sequence[list[Sample]], prefixes: Sequence[Prefix]
) -> list[list[RolloutGroup]]:
    encoder = trainer.backbone.encoder
    size = trainer.config.group_size
    asked = []
    images = []
    for tree, prefix in zip(trees, prefixes, strict=True):
        asked += [(sample, encoder.branch(prefix, sample.prompt)) for sample in tree]
        images += [tree[0].picture and [encoder.resize(tree[0].picture.load())]] * size * len(tree)
    prompts = [branch.prompt for _, branch in asked for _ in range(size)]
    answers, log_probs, _ = trainer._generate_single_turn(prompts, images, size)
    trainer.vllm_generation.sleep()

    def group(number: int) -> RolloutGroup:
        own = slice(number * size, (number + 1) * size)
        # vLLM gives None for a log-probability that it could not compute, and TRL passes over NaN.
        known = [[float("nan") if value is None else value for value in row] for row in log_probs[own]]
        sample, branch = asked[number]
        return RolloutGroup(sample, branch, [list(answer) for answer in answers[own]], known)

    groups = map(group, range(len(asked)))
    return [list(islice(groups, len(tree))) for tree in trees]
