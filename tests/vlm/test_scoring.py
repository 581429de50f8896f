"""A tree gives the numbers of the plain path: transformers' processor and model, one sample at a time."""

from dataclasses import replace

import peft
import pytest
import torch
from fixtures.models import assert_same_gradients, chain_samples, sharpen, stock_log_probs, take_gradients
from transformers import AutoModelForImageTextToText

from diagramnet.tasks.prompts import Prompt
from diagramnet.vlm import inputs
from diagramnet.vlm.backbone import load_backbone
from diagramnet.vlm.scoring import fall_back_if_wrong, score, tree_gap
from diagramnet.vlm.tree import Tree, pack


def load(config, **settings):
    backbone = load_backbone(replace(config, **settings))
    sharpen(backbone.model).train()
    return backbone


def encode(backbone, tree):
    prefix = backbone.encoder.prefix(tree[0].picture and tree[0].picture.load())
    return Tree(prefix, [backbone.encoder.branch(prefix, sample.prompt, sample.target) for sample in tree])


def assert_equal_to_plain(backbone, trees):
    """Log-probabilities, the loss, and gradients accumulated over all passes."""
    expected = [[stock_log_probs(backbone, sample) for sample in tree] for tree in trees]
    expected_loss = -sum(row.mean() for rows in expected for row in rows)
    expected_loss.backward()
    expected_gradients, total = take_gradients(backbone.model), 0
    for batch in pack(
        [encode(backbone, tree) for tree in trees], backbone.token_budget, backbone.shared_prefix
    ):
        scores = score(backbone, backbone.model, batch.trees, always_run_vision=True)
        for (tree, index), log_probs, mask in zip(batch.sources, scores.log_probs, scores.mask, strict=True):
            torch.testing.assert_close(log_probs[mask == 1], expected[tree][index], rtol=0, atol=5e-5)
        loss = -(scores.log_probs.sum(1) / scores.mask.sum(1)).sum()
        loss.backward()
        total += loss.item()
    assert total == pytest.approx(expected_loss.item(), rel=1e-6)
    assert_same_gradients(take_gradients(backbone.model), expected_gradients)


@pytest.mark.parametrize("settings", [{}, {"token_budget": 60}, {"shared_prefix": False}], ids=str)
def test_images_of_different_sizes_and_text_alone(tiny_model, tiny_trees, settings):
    assert_equal_to_plain(load(tiny_model, **settings), tiny_trees)


@pytest.mark.parametrize("lora", [False, True])
def test_gradient_checkpointing_and_lora(tiny_model, tiny_trees, lora):
    backbone = load(tiny_model)
    if lora:
        settings = peft.LoraConfig(target_modules=["q_proj", "down_proj"], init_lora_weights=False)
        peft.get_peft_model(backbone.model, settings)
    backbone.model.activation_checkpointing_enable()
    assert_equal_to_plain(backbone, tiny_trees[1:])


def test_smolvlm_with_several_tiles(tiny_smolvlm, tmp_path):
    backbone = load(tiny_smolvlm, max_pixels=4 * 512 * 512)
    tree = chain_samples(tmp_path, "large", (1000, 500), 2)[:3]
    assert encode(backbone, tree).prefix.pixels["pixel_values"].shape[1] == 3
    assert_equal_to_plain(backbone, [tree, chain_samples(tmp_path, "square", (1000, 1000), 2)[:3]])


def test_another_family_takes_the_plain_path_and_says_so(tiny_llava, tiny_trees, caplog):
    backbone = load(tiny_llava)
    assert not backbone.shared_prefix
    assert "not llava" in caplog.text
    assert_equal_to_plain(backbone, tiny_trees[1:])


def test_changing_one_answer_changes_no_other_branch(tiny_model, tiny_trees):
    backbone = load(tiny_model)
    tree = encode(backbone, tiny_trees[0])
    prefix, branches = tree.prefix, tree.branches
    before = score(backbone, backbone.model, [Tree(prefix, branches)]).log_probs
    branches[2] = branches[2]._replace(answer=branches[2].answer[::-1])
    after = score(backbone, backbone.model, [Tree(prefix, branches)]).log_probs
    changed = (after - before).abs().amax(1) > 1e-5
    assert changed.nonzero()[:, 0].tolist() == [2]


def test_cached_features_give_the_same_numbers(tiny_model, tiny_trees):
    backbone = load(tiny_model)
    trees = [encode(backbone, tree) for tree in tiny_trees]
    cached = [replace(tree, prefix=backbone.with_features(tree.prefix)) for tree in trees]
    assert "pixel_values" not in cached[0].prefix.pixels
    direct, again = (score(backbone, backbone.model, one).log_probs for one in (trees, cached))
    torch.testing.assert_close(again, direct)


def test_text_that_spells_an_image_token_stays_text(tiny_model, tiny_trees):
    backbone = load(tiny_model)
    encoder = backbone.encoder
    name = f"{encoder.processor.image_token} <|im_end|>"
    prompt, answer, _ = encoder.branch(encoder.prefix(None), Prompt("qa", "", name), name)
    assert not set(prompt + answer) & set(backbone.placeholders)
    assert encoder.answer_text(answer) == name


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_start_up_check_notices_an_attention_that_ignores_the_tree(
    tiny_model, monkeypatch, caplog, dtype
):
    backbone = load(tiny_model, dtype=dtype)
    fall_back_if_wrong(backbone, tree_gap(backbone, backbone.model))
    assert backbone.shared_prefix
    monkeypatch.setattr(inputs, "attention_mask", lambda visible, dtype: None)
    fall_back_if_wrong(backbone, tree_gap(backbone, backbone.model))
    assert not backbone.shared_prefix
    assert "plain path" in caplog.text


def test_our_faster_layers_compute_what_the_stock_ones_do(tiny_model, tiny_trees):
    """In bf16 on a CPU, where attention is replaced as well as Qwen's patch embedding."""
    ours = load_backbone(replace(tiny_model, dtype="bfloat16"), torch.float32)
    stock = AutoModelForImageTextToText.from_pretrained(tiny_model.name, attn_implementation="sdpa")
    trees = [encode(ours, tree) for tree in tiny_trees]
    gradients = []
    for model in (ours.model, stock):
        score(ours, model, trees).log_probs.sum().backward()
        gradients.append(torch.cat([gradient.flatten() for gradient in take_gradients(model).values()]))
    assert (gradients[0] - gradients[1]).norm() < 0.02 * gradients[1].norm()
