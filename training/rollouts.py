"""Where GRPO's answers come from: our shared-prefix decoding, or TRL's vLLM."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..tasks.samples import Sample
from ..vlm.decoding import Request, decode
from ..vlm.encoding import Root
from ..vlm.interface import Sampling
from ..vlm.tree import Tokens
from .config import GrpoConfig
from .distributed import whole_weights


@dataclass(frozen=True)
class Group:
    sample: Sample
    prompt: Tokens
    answers: list[Tokens]
    log_probs: Sequence[Sequence[float]]
    """Of each answer's tokens, if a sampler other than the policy itself drew them."""


def shared_rollouts(
    trainer: Any, config: GrpoConfig, trees: dict[int, list[Sample]], roots: dict[int, Root]
) -> dict[int, list[Group]]:
    """Unconstrained, as the format is part of what is learnt."""
    backbone, groups = trainer.backbone, {}
    with whole_weights(trainer):
        backbone.model.eval()
        for index, tree in trees.items():
            prompts = backbone.encoder.prompts(roots[index], [sample.prompt.text for sample in tree])
            targets = backbone.encoder.answers([sample.target for sample in tree])
            limits = [_limit(config, sample, target) for sample, target in zip(tree, targets, strict=True)]
            # Seeded by the step and the tree alone, so neither a resume nor the number of ranks matters.
            seed = random.Random(f"{config.seed}/{trainer.state.global_step}/{index}").getrandbits(63)
            sampling = Sampling(config.temperature, config.top_p, config.top_k, config.group_size, seed)
            answers = decode(backbone, roots[index], list(map(Request, prompts, limits)), sampling)
            groups[index] = [
                Group(*row, [()] * config.group_size) for row in zip(tree, prompts, answers, strict=True)
            ]
    return groups


def vllm_rollouts(
    trainer: Any, config: GrpoConfig, trees: dict[int, list[Sample]], roots: dict[int, Root]
) -> dict[int, list[Group]]:
    encoder, size = trainer.backbone.encoder, config.group_size
    asked, prompt_ids, images = [], [], []
    for index, tree in trees.items():
        image = tree[0].picture and [encoder.resize(tree[0].picture.load())]
        for sample, prompt in zip(
            tree, encoder.prompts(roots[index], [s.prompt.text for s in tree]), strict=True
        ):
            asked.append((index, sample, prompt))
            prompt_ids += [prompt] * size
            images += [image] * size
    answers, log_probs, _ = trainer._generate_single_turn(prompt_ids, images, size)
    trainer.vllm_generation.sleep()
    groups: dict[int, list[Group]] = {index: [] for index in trees}
    for number, (index, sample, prompt) in enumerate(asked):
        own = slice(number * size, (number + 1) * size)
        # vLLM gives None for a log-probability that it could not compute, and TRL passes over NaN.
        known = [[float("nan") if value is None else value for value in row] for row in log_probs[own]]
        groups[index].append(Group(sample, prompt, [list(answer) for answer in answers[own]], known))
    return groups


def _limit(config: GrpoConfig, sample: Sample, target: Tokens) -> int:
    """Reasoning may be long. Any other answer of several times its target's length is wrong anyway."""
    return config.max_new_tokens if sample.task == "qa" else min(config.max_new_tokens, 3 * len(target) + 16)
