"""The least that the work could cost: the stock model on plain sequences that hold each token once.

Their results mean nothing, as every token sees all before it. Preparing the inputs is not timed.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from inference import stock_backbone
from train_steps import GRPO
from transformers import DynamicCache
from workload import ANSWER_TOKENS, Measurement, Workload, timed

from diagramnet.runtime import ranks
from diagramnet.vlm.backbone import Backbone
from diagramnet.vlm.encoding import Branch, Prefix
from diagramnet.vlm.inputs import plain_inputs
from diagramnet.vlm.tree import Tree

Row = tuple[Prefix, Branch]


def sft(work: Workload) -> Measurement:
    backbone = _load(work, torch.float32)
    trees = _trees(backbone, work, answered=True)
    kept = [len(set().union(*tree.predictors())) for tree in trees]
    return timed(work, _training_step(backbone, [_flat(tree) for tree in trees], kept))


def grpo(work: Workload) -> Measurement:
    backbone = _load(work, torch.float32)
    trees = _trees(backbone, work, answered=False)
    rollouts = [len(tree.branches) * GRPO.group_size for tree in trees]
    written = [count * (ANSWER_TOKENS - 1) for count in rollouts]
    train = _training_step(backbone, list(map(_flat, trees, written)), written)
    steps = _decoding_steps(backbone, trees, round(sum(rollouts) / len(trees)))
    return timed(work, lambda: (steps(), train()))


def decode(work: Workload) -> Measurement:
    backbone = _load(work, None)
    trees = _trees(backbone, work, answered=False)
    prefills = [_inputs(backbone, [_flat(tree)], len(tree.branches)) for tree in trees]
    steps = _decoding_steps(backbone, trees, round(len(work.samples) / len(trees)))

    @torch.no_grad()
    def run() -> None:
        for inputs in prefills:
            backbone.model(**inputs, use_cache=True)
        steps()

    return timed(work, run)


def _load(work: Workload, weights: torch.dtype | None) -> Backbone:
    backbone = stock_backbone(work, weights_dtype=weights, device=ranks.device())
    backbone.model.to(backbone.device)
    return replace(backbone, shared_prefix=False)


def _trees(backbone: Backbone, work: Workload, answered: bool) -> list[Tree]:
    trees = []
    for samples in work.trees:
        prefix = backbone.encoder.prefix(samples[0].picture and samples[0].picture.load())
        branches = [
            backbone.encoder.branch(prefix, s.prompt, s.target if answered else None) for s in samples
        ]
        trees.append(Tree(prefix, branches))
    return trees


def _flat(tree: Tree, more: int = 0) -> Row:
    tokens = tree.trie.tokens.tolist()
    return tree.prefix, Branch(tokens + tokens[-1:] * more, [])


def _inputs(backbone: Backbone, rows: list[Row], kept: int) -> dict[str, Any]:
    return plain_inputs(backbone, rows, pad_left=True) | {"logits_to_keep": kept}


def _training_step(backbone: Backbone, rows: list[Row], kept: list[int]) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(backbone.model.parameters(), lr=1e-6, fused=True)
    passes = [_inputs(backbone, [row], count) for row, count in zip(rows, kept, strict=True)]

    def step() -> None:
        for inputs in passes:
            with backbone.autocast():
                logits = backbone.model(**inputs, use_cache=False).logits
            logits.float().log_softmax(-1)[..., 0].mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


@torch.no_grad()
def _decoding_steps(backbone: Backbone, trees: list[Tree], width: int) -> Callable[[], None]:
    """All diagrams in one batch, with `width` new tokens each in a step."""
    prefilled = DynamicCache()
    with backbone.autocast():
        backbone.model(
            **_inputs(backbone, [_flat(tree) for tree in trees], 1), cache=prefilled, use_cache=True
        )
    tokens = torch.full((len(trees), width), backbone.encoder.end, device=backbone.device)

    @torch.no_grad()
    def steps() -> None:
        cache = deepcopy(prefilled)
        with backbone.autocast():
            for _ in range(ANSWER_TOKENS - 1):
                positions = torch.zeros_like(tokens)
                backbone.model(input_ids=tokens, position_ids=positions, cache=cache, use_cache=True)

    return steps
