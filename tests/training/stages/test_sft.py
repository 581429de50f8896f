from contextlib import contextmanager
from dataclasses import replace

import pytest
import trl
from fixtures.models import (
    assert_same_gradients,
    chain_samples,
    first_step_gradients,
    fit,
    stock_log_probs,
    take_gradients,
)
from fixtures.trainers import job_of, train_sft
from safetensors.torch import load_file

from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker, read_metrics
from diagramnet.training.config.trainers import TrainConfig
from diagramnet.training.stages.sft import SFT_ARGUMENTS, TreeSftTrainer
from diagramnet.training.trainers.base import loaded_for_training
from diagramnet.vlm.checkpoint import read_view
from diagramnet.vlm.config import ModelConfig
from diagramnet.vlm.interface import Query
from diagramnet.vlm.local import LocalModel

WEIGHTS = {"connection": 3.0, "qa": 0.5}


@contextmanager
def sft_trainer(config, model, samples, out):
    job = job_of(model, samples, out)
    with loaded_for_training(config, job, trl.SFTConfig, **SFT_ARGUMENTS) as (backbone, args):
        yield backbone, TreeSftTrainer(backbone, args, config, job)


@pytest.mark.parametrize(
    ("step", "budget"),
    [
        ({"diagrams_per_device": 3}, 4096),
        ({"accumulation": 3}, 60),
        ({"diagrams_per_device": 2, "accumulation": 2, "gradient_checkpointing": True}, 4096),
    ],
)
def test_the_loss_is_the_task_weighted_mean_of_sample_means_however_a_step_is_split(
    tiny_model, tiny_samples, tmp_path, step, budget
):
    config = TrainConfig(max_steps=1, max_grad_norm=0, task_weights=WEIGHTS, **step)
    with sft_trainer(config, replace(tiny_model, token_budget=budget), tiny_samples, tmp_path) as (
        backbone,
        trainer,
    ):
        weights = [WEIGHTS.get(sample.task, 1) for sample in tiny_samples]
        losses = [-stock_log_probs(backbone, sample).mean() for sample in tiny_samples]
        loss = sum(weight * loss for weight, loss in zip(weights, losses, strict=True)) / sum(weights)
        loss.backward()
        expected = take_gradients(backbone.model)
        assert_same_gradients(first_step_gradients(trainer), expected)
        assert backbone.shared_prefix
        assert trainer.state.log_history[0]["loss"] == pytest.approx(loss.item(), rel=1e-5)


def test_a_trained_model_loads_with_its_view_and_gives_what_it_learnt(tiny_qwen, tiny_trees, tmp_path):
    tree = [sample for sample in tiny_trees[0] if sample.task == "connection"]
    config = TrainConfig(learning_rate=3e-3, max_steps=150, log_steps=50, schedule="constant")
    trained = ModelConfig(str(train_sft(config, tiny_qwen, tree, tmp_path, Tracker(tmp_path))), "float32")
    assert read_view(trained) == read_view(tiny_qwen)
    model = LocalModel(trained)
    answers = model.answer(tree[0].picture.load(), [Query(s.prompt, constrained=False) for s in tree])
    assert answers == [[sample.target] for sample in tree]
    assert {"loss", "loss/connection", "samples_per_second"} <= read_metrics(tmp_path)[0].keys()


def test_a_frozen_tower_encodes_each_picture_once_and_stays_as_it_was(tiny_qwen, tiny_samples, tmp_path):
    config, calls = TrainConfig(learning_rate=1e-2, epochs=3, freeze_vision=True), []
    with sft_trainer(config, tiny_qwen, tiny_samples, tmp_path) as (backbone, trainer):
        backbone.model.model.visual.register_forward_hook(lambda *_: calls.append(1))
        after = load_file(trainer.fit_and_save() / "model.safetensors")
    assert len(calls) == 2 + 1  # The start-up check has a picture of its own.
    for name, weights in load_file(f"{tiny_qwen.name}/model.safetensors").items():
        assert weights.equal(after[name]) == ("visual" in name), name


def test_a_hundred_components_train_within_the_token_budget(tiny_qwen, tmp_path):
    samples, config, lengths = chain_samples(tmp_path, "big", (2000, 200), 100), TrainConfig(), []
    with sft_trainer(config, replace(tiny_qwen, token_budget=2000), samples, tmp_path) as (backbone, trainer):
        backbone.model.get_input_embeddings().register_forward_pre_hook(
            lambda _, ids: lengths.append(ids[0].numel())
        )
        fit(trainer)
    assert max(lengths) <= 2000 < sum(lengths) < 4 * 2000


def test_a_sample_beyond_the_context_is_named_before_training(tiny_qwen, tiny_samples, tmp_path):
    samples = [*tiny_samples, replace(tiny_samples[0], diagram="essay", target="and so on " * 20_000)]
    with pytest.raises(UserError, match=r"essay/listing/0 has \d+ tokens"):
        train_sft(TrainConfig(), tiny_qwen, samples, tmp_path, Tracker(tmp_path))
    assert not read_metrics(tmp_path)


def test_no_samples_is_an_error(tiny_qwen, tiny_trees, tmp_path):
    with pytest.raises(UserError, match="no samples"):
        train_sft(TrainConfig(task_weights={"qa": 0}), tiny_qwen, tiny_trees[2], tmp_path, Tracker())


def validation_losses(folder):
    return {row["step"]: row["val/loss"] for row in read_metrics(folder) if "val/loss" in row}


@pytest.fixture
def contradicted(tiny_trees):
    """Samples, and others whose loss falls as the format is learnt and rises as the answers are."""
    tree = [sample for sample in tiny_trees[0] if sample.task == "connection"]
    return tree, [replace(sample, target="1") for sample in tree]


def test_the_model_that_validated_best_is_kept(tiny_qwen, contradicted, tmp_path):
    tree, held_out = contradicted
    config = TrainConfig(learning_rate=1e-2, max_steps=60, validations=12, schedule="constant")
    kept = train_sft(config, tiny_qwen, tree, tmp_path, Tracker(tmp_path), validation=held_out)
    losses = validation_losses(tmp_path)
    assert 0 < min(losses, key=losses.get) < 60
    backbone = LocalModel(replace(tiny_qwen, name=str(kept))).backbone
    loss = sum(-stock_log_probs(backbone, sample).mean().item() for sample in held_out) / len(held_out)
    assert loss == pytest.approx(min(losses.values()), rel=1e-4)


def test_training_can_stop_at_a_validation_loss(tiny_qwen, contradicted, tmp_path):
    tree, _ = contradicted
    config = TrainConfig(learning_rate=1e-2, max_steps=100, validations=50, stop_at_loss=2.0)
    train_sft(config, tiny_qwen, tree, tmp_path, Tracker(tmp_path), validation=tree)
    *earlier, last = validation_losses(tmp_path).values()
    assert last <= 2.0 < min(earlier)
    assert all("loss/connection" in row for row in read_metrics(tmp_path) if "loss" in row)


def test_the_tower_can_have_its_own_rate(tiny_qwen, tiny_trees, tmp_path):
    """AdamW's first step moves a weight by its rate."""
    config = TrainConfig(learning_rate=1e-2, vision_learning_rate=1e-4, max_steps=1, schedule="constant")
    after = load_file(train_sft(config, tiny_qwen, tiny_trees[0], tmp_path) / "model.safetensors")
    moved = {True: 0, False: 0}
    for name, weights in load_file(f"{tiny_qwen.name}/model.safetensors").items():
        moved["visual" in name] = max(moved["visual" in name], (after[name] - weights).abs().max().item())
    assert moved == pytest.approx({True: 1e-4, False: 1e-2}, rel=0.01)
