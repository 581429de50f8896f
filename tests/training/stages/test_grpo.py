import json
from dataclasses import replace
from unittest.mock import Mock

import pytest
import trl
from datasets import Dataset
from fixtures.models import assert_same_gradients, chat, first_step_gradients, sharpen
from fixtures.trainers import job_of, train_grpo, train_sft

from diagramnet.rewards.compound import reward
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker, read_metrics
from diagramnet.training.config.compose import load_config
from diagramnet.training.config.trainers import GrpoConfig, TrainConfig
from diagramnet.training.stages import grpo
from diagramnet.training.stages.grpo import TreeGrpoTrainer, grpo_arguments
from diagramnet.training.trainers.base import loaded_for_training
from diagramnet.vlm.backbone import load_backbone

ONE_STEP = GrpoConfig(
    max_steps=1, diagrams_per_device=2, group_size=3, max_new_tokens=5, temperature=0.8, max_grad_norm=0
)


def length_reward(sample, completion):
    """Listing's groups never have a signal."""
    return {"total": 0.0 if sample.task == "listing" else len(completion) / 10}


def our_gradients(config, model, samples, out, rollouts):
    """`rollouts` gains each prompt's answers."""

    class Recording(TreeGrpoTrainer):
        def _grade(self, group, examples):
            rollouts[tuple(group.branch.prompt)] = group.answers
            return super()._grade(group, examples)

    job = job_of(model, samples, out)
    with loaded_for_training(config, job, trl.GRPOConfig, **grpo_arguments(config)) as (backbone, args):
        trainer = Recording(backbone, args, config, job, length_reward)
        if trainer.ref_model is not None:
            sharpen(trainer.ref_model)  # While it equals the policy, the KL term has no gradient.
        return first_step_gradients(trainer)


def stock_gradients(config, model, samples, out, rollouts):
    backbone = load_backbone(model)
    encoder = backbone.encoder

    class Replaying(trl.GRPOTrainer):
        def _generate_single_turn(self, prompt_ids, images, count):
            return [rollouts[tuple(ids)][row % count] for row, ids in enumerate(prompt_ids)], None, None

    def by_length(completion_ids, index, **_):
        texts = map(encoder.answer_text, completion_ids)
        return [length_reward(samples[i], text)["total"] for i, text in zip(index, texts, strict=True)]

    rows = [
        {"prompt": chat(sample), "image": encoder.resize(sample.picture.load()), "index": index}
        for index, sample in enumerate(samples)
    ]
    args = trl.GRPOConfig(
        str(out),
        **grpo_arguments(config) | {"steps_per_generation": 1},
        per_device_train_batch_size=len(samples) * config.group_size,
        max_steps=1,
        max_grad_norm=0,
        use_cpu=True,
        bf16=False,
        activation_checkpointing=False,
        save_strategy="no",
        report_to="none",
    )
    trainer = Replaying(
        backbone.model, by_length, args, Dataset.from_list(rows), processing_class=encoder.processor
    )
    if trainer.ref_model is not None:
        sharpen(trainer.ref_model)
    return first_step_gradients(trainer)


@pytest.mark.parametrize(
    "settings",
    [{}, {"kl_weight": 0.5}, {"loss_type": "dapo"}, {"loss_type": "dr_grpo", "skip_no_signal": False}],
    ids=str,
)
def test_gradients_equal_trls_own_on_the_same_rollouts(tiny_model, tiny_trees, tmp_path, settings):
    samples = [tiny_trees[0][index] for index in (0, 4, 5)] + tiny_trees[1][-2:]
    config, model, rollouts = replace(ONE_STEP, **settings), replace(tiny_model, token_budget=60), {}
    ours = our_gradients(config, model, samples, tmp_path, rollouts)
    assert_same_gradients(ours, stock_gradients(config, model, samples, tmp_path, rollouts))


def test_grpo_raises_the_reward(tiny_qwen, tiny_trees, tmp_path):
    """SFT teaches the form of an answer, with wrong targets as often as right ones. GRPO picks the right."""
    samples = [sample for sample in tiny_trees[0] if sample.task == "connection"]
    guesses = [replace(sample, target=target) for sample in samples for target in "023"]
    start = train_sft(
        TrainConfig(learning_rate=1e-2, max_steps=30), tiny_qwen, guesses, tmp_path / "sft", Tracker()
    )
    weights = load_config(["experiment=smoke"]).reward
    config = GrpoConfig(learning_rate=2e-3, max_steps=40, log_steps=10, max_new_tokens=3)
    train_grpo(
        config,
        replace(tiny_qwen, name=str(start)),
        samples,
        tmp_path,
        Tracker(tmp_path),
        reward=lambda sample, text: reward(sample, text, weights),
    )
    first, *_, last = (row for row in read_metrics(tmp_path) if "reward" in row)
    assert last["reward"] > first["reward"] + 0.15
    assert last["reward/connection/f1"] > first["reward/connection/f1"] + 0.15
    assert {"reward/connection/format", "reward/connection/length", "no_signal/connection"} <= last.keys()
    example = json.loads((tmp_path / "completions.jsonl").read_text().splitlines()[-1])
    assert example["step"] == 40
    assert example["completion"] == example["target"]


def test_training_stops_when_no_group_ever_has_a_signal(tiny_qwen, tiny_samples, tmp_path):
    config = replace(ONE_STEP, max_steps=50, no_signal_patience=3)
    with pytest.raises(UserError, match="stopped at step 3"):
        train_grpo(
            config, tiny_qwen, tiny_samples, tmp_path, Tracker(tmp_path), reward=lambda *_: {"total": 0.1}
        )
    assert [row["no_signal"] for row in read_metrics(tmp_path)] == [1, 1]


def test_vllm_rollouts_go_through_trl(tiny_qwen, tiny_trees, tmp_path, monkeypatch):
    """vLLM needs a GPU, so its part is scripted."""
    config, tree = replace(ONE_STEP, rollouts="vllm"), tiny_trees[1]
    monkeypatch.setattr(grpo, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="needs vLLM"):
        grpo.check(load_config(["grpo.rollouts=vllm"]), None)

    def generate(prompts, images, num_generations, profiler):
        assert len(prompts) == len(images) == len(tree) * num_generations
        assert images[0][0].size == (84, 112)
        answers = [[50 + row] * (1 + row % 3) for row in range(len(prompts))]
        return prompts, answers, [[[-6.2]] * len(answer) for answer in answers], None, None

    engine = Mock(return_value=Mock(generate=generate))
    monkeypatch.setattr("trl.trainer.grpo_trainer.VLLMGeneration", engine)
    train_grpo(config, tiny_qwen, tree, tmp_path, Tracker(tmp_path), reward=length_reward)
    engine.return_value.sync_weights.assert_called_once()
    assert len(engine.call_args.kwargs["generation_kwargs"]["logit_bias"]) == 4
    assert read_metrics(tmp_path)[0]["grad_norm"] > 0
