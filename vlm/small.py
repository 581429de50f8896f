"""A small model of the real Qwen2.5-VL architecture, built with no download."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from transformers import (
    Qwen2_5_VLConfig,
    Qwen2_5_VLForConditionalGeneration,
    Qwen2_5_VLProcessor,
    Qwen2Tokenizer,
    Qwen2VLImageProcessor,
    Qwen2VLVideoProcessor,
)

from .config import SmallModelConfig

_SPECIAL_TOKENS = {
    "bos_token_id": "<|im_start|>",
    "eos_token_id": "<|im_end|>",
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
_CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role + '\n' }}"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endif %}{{ '<|im_end|>\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)


def build_small_model(config: SmallModelConfig, texts: Iterable[str], out: Path) -> Path:
    """Write random weights, and a tokenizer learnt from `texts`, to the folder `out`."""
    tokenizer = _learn_tokenizer(texts, config.vocabulary)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        Qwen2_5_VLForConditionalGeneration(_architecture(config, tokenizer)).save_pretrained(out)
    # With white at zero, only ink reaches the tower.
    levels: dict[str, Any] = {"image_mean": [1.0] * 3, "image_std": [1.0] * 3} if config.made_to_see else {}
    Qwen2_5_VLProcessor(
        Qwen2VLImageProcessor(**levels), tokenizer, Qwen2VLVideoProcessor(), chat_template=_CHAT_TEMPLATE
    ).save_pretrained(out)
    return out


def _learn_tokenizer(texts: Iterable[str], vocabulary: int) -> Any:
    roles = ["user\nassistant\n"] * 1000  # They are in every prompt, so they should be one token each.
    tokenizer = Qwen2Tokenizer().train_new_from_iterator(
        [*sorted(set(texts)), *roles],
        vocabulary,
        new_special_tokens=list(_SPECIAL_TOKENS.values()),
        show_progress=False,
    )
    tokenizer.eos_token = _SPECIAL_TOKENS["eos_token_id"]
    # Qwen spells numbers digit by digit. Pairs shorten the boxes, and make a component's number one token.
    tokenizer.add_tokens([str(number) for number in range(10, 100)])
    return tokenizer


def _architecture(config: SmallModelConfig, tokenizer: Any) -> Qwen2_5_VLConfig:
    ids = {name: tokenizer.convert_tokens_to_ids(token) for name, token in _SPECIAL_TOKENS.items()}
    frequencies = config.hidden_size // config.heads // 2
    spatial = frequencies * 3 // 8
    spread = 0.06 if config.made_to_see else 0.02
    text = {
        "initializer_range": spread,
        "vocab_size": len(tokenizer),
        "hidden_size": config.hidden_size,
        "intermediate_size": 3 * config.hidden_size,
        "num_hidden_layers": config.layers,
        "num_attention_heads": config.heads,
        "num_key_value_heads": config.heads // 2 if config.heads % 2 == 0 else config.heads,
        "rope_parameters": {
            "rope_type": "default",
            # A picture is a few tokens wide, and the usual wavelengths cannot tell its columns apart.
            "rope_theta": 8.0 if config.made_to_see else 10_000.0,
            "mrope_section": [frequencies - 2 * spatial, spatial, spatial],
        },
        "bos_token_id": ids.pop("bos_token_id"),
        "eos_token_id": ids.pop("eos_token_id"),
        "pad_token_id": tokenizer.pad_token_id,
    }
    vision = {
        "initializer_range": spread,
        "depth": config.vision_layers,
        "hidden_size": config.vision_hidden_size,
        "intermediate_size": 3 * config.vision_hidden_size,
        "num_heads": config.heads,
        "out_hidden_size": config.hidden_size,
        "fullatt_block_indexes": [config.vision_layers - 1],
    }
    return Qwen2_5_VLConfig(text_config=text, vision_config=vision, tie_word_embeddings=True, **ids)
