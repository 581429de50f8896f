"""Attention for all our models: SDPA, but for the one case in which it is slow.

FlashAttention is no choice: it takes no tree mask, and reads restarted positions as sequences of their own.
"""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "tree_attention"
# Up to here, keeping every attention weight for the backward pass takes little memory.
_SHORT = 512


def _attend(
    module: Any,
    query: torch.Tensor,  # [rows, heads, queries, head size]
    key: torch.Tensor,  # [rows, key heads, keys, head size]
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """On a CPU, SDPA's backward pass in bf16 is several times slower than that of two matrix products."""
    trains_on_cpu = value.requires_grad and value.is_cpu and value.dtype == torch.bfloat16
    is_explicit = not module.is_causal if attention_mask is None else attention_mask.is_floating_point()
    if not (trains_on_cpu and is_explicit and key.shape[2] <= _SHORT and not options.get("dropout")):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    groups = query.shape[1] // key.shape[1]
    weights = (query * options["scaling"]) @ key.repeat_interleave(
        groups, 1
    ).mT  # [rows, heads, queries, keys]
    if attention_mask is not None:
        weights += attention_mask
    return (weights.softmax(-1) @ value.repeat_interleave(groups, 1)).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
