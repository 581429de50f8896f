"""The verl back end against the real package, which cannot train without a GPU."""

import json
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from fixtures.trainers import train_lora
from PIL import Image

from diagramnet.conf.cluster import VerlConfig
from diagramnet.data.diagram import Question
from diagramnet.rewards.compound import reward
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker, read_metrics
from diagramnet.tasks.samples import question_samples
from diagramnet.training.config.compose import load_config
from diagramnet.training.verl.relay import Relay
from diagramnet.training.verl.train import check_verl, verl_python

PROBE = Path(__file__).parent / "programs" / "verl_probe.py"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("grpo.schedule=linear", "no linear schedule"),
        ("grpo.freeze_vision=true", "vision tower"),
        ("grpo.task_weights.qa=2", "task_weights"),
        ("grpo.optimizer=muon", "AdamW"),
        ("grpo.vision_learning_rate=1e-7", "one rate"),
        ("prompts.pointers=true", "pointers=false"),
        ("verl.python=/no/python", "uv sync"),
    ],
)
def test_what_verl_cannot_do_is_refused(override, message):
    with pytest.raises(UserError, match=message):
        check_verl(load_config(["grpo.backend=verl", override]))


@pytest.fixture(scope="module")
def verl(require, tmp_path_factory, tiny_qwen, tiny_samples):
    try:
        python = verl_python(VerlConfig())
    except UserError as error:
        require(False, str(error))
    from diagramnet.training.verl.train import follow, prepare

    out = tmp_path_factory.mktemp("verl") / "it's here"
    config = load_config(["grpo.backend=verl", "grpo.kl_weight=0.01", "reward.connection.format=0.4"])
    markup = Question("fill_in_the_blank", "Is <image> or <|image_pad|> a tag?", answer="yes")
    (awkward,) = question_samples("markup", [markup])
    samples = [*tiny_samples, replace(awkward, picture=tiny_samples[0].picture)]
    completions = {sample.id: [sample.target, "1", "no idea"] for sample in samples}
    with pytest.MonkeyPatch.context() as patch:
        # As SLURM sets them.
        patch.setenv("SLURM_CPUS_PER_TASK", "32")
        patch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2,3")
        patch.setenv("ROCR_VISIBLE_DEVICES", "0,1,2,3")
        overrides = prepare(config, tiny_qwen, samples, gpus=4, out=out)
        (out / "completions.json").write_text(json.dumps(completions))
        follow([str(python), str(PROBE), str(out), *overrides], Relay(out, config.reward, 0, Tracker(out)))
    found = json.loads((out / "found.json").read_bytes())
    return SimpleNamespace(
        python=python, out=out, weights=config.reward, samples=samples, completions=completions, **found
    )


@pytest.mark.slow
def test_verl_loads_every_row_as_the_tokens_that_we_train_on(verl, tiny_qwen, tiny_samples):
    from diagramnet.vlm.backbone import load_backbone

    assert set(verl.rows) == {sample.id for sample in verl.samples}
    assert max(len(row["tokens"]) for row in verl.rows.values()) == verl.max_prompt_length
    encoder = load_backbone(tiny_qwen).encoder
    for sample in tiny_samples:
        prefix = encoder.prefix(
            sample.picture.load() if sample.picture else Image.new("RGB", (56, 56), "white")
        )
        assert verl.rows[sample.id]["tokens"] == encoder.branch(prefix, sample.prompt).prompt


@pytest.mark.slow
def test_its_actor_takes_questions_without_a_picture_alone_and_among_diagrams(verl):
    assert {sample.picture is None for sample in verl.samples} == {True, False}
    assert set(verl.log_probs["alone"]) == {sample.id for sample in verl.samples}
    assert verl.log_probs["together"] == pytest.approx(verl.log_probs["alone"], abs=1e-4)
    # When a release of verl fails this, such questions need their blank picture no longer.
    assert "no attribute 'mean'" in verl.log_probs["error_without_a_picture"]


@pytest.mark.slow
def test_ray_gets_the_jobs_cores_and_never_fewer_than_verl_reserves(verl, tmp_path, monkeypatch):
    from diagramnet.training.verl.inputs import Rows, verl_overrides

    assert (verl.ray["num_cpus"], verl.ray["address"]) == (32, "local")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "8")
    overrides = verl_overrides(load_config([]), tmp_path, Rows(tmp_path, 8, 8), 1, tmp_path)
    controller_actors_and_gpu = 1 + 1 + 3
    assert f"ray_kwargs.ray_init.num_cpus={verl.stores + controller_actors_and_gpu}" in overrides


@pytest.mark.slow
def test_its_reward_manager_returns_our_values(verl):
    for sample in verl.samples:
        ours = [reward(sample, text, verl.weights)["total"] for text in verl.completions[sample.id]]
        assert verl.rows[sample.id]["rewards"] == ours
    assert any(0 < value < 1 for row in verl.rows.values() for value in row["rewards"])


@pytest.mark.slow
def test_its_log_reaches_our_tracker_with_each_reward_part(verl):
    (row,) = read_metrics(verl.out)
    assert (row["step"], row["loss"], row["no_signal"]) == (1, 0.25, 0)
    assert row["reward/localization/iou"] == pytest.approx(1 / 3)
    assert len((verl.out / "completions.jsonl").read_text().splitlines()) == 4


@pytest.mark.slow
def test_lora_continues_from_its_converted_checkpoint(verl, tiny_qwen, tiny_samples):
    import torch

    from diagramnet.training.config.trainers import LoraConfig
    from diagramnet.training.verl.train import convert_checkpoint
    from diagramnet.vlm.backbone import load_backbone
    from diagramnet.vlm.config import ModelConfig
    from diagramnet.vlm.local import LocalModel

    converted = ModelConfig(str(convert_checkpoint(verl.python, tiny_qwen, verl.out, None)), "float32")
    before, after = load_backbone(tiny_qwen), load_backbone(converted)
    doubled = {name: (2 * value).bfloat16().float() for name, value in before.model.state_dict().items()}
    torch.testing.assert_close(after.model.state_dict(), doubled, rtol=0, atol=0)

    lora = LoraConfig(max_steps=2, rank=2, tasks=["connection"])
    adapted = LocalModel(
        ModelConfig(str(train_lora(lora, converted, tiny_samples, verl.out / "lora", Tracker())))
    )
    assert (list(adapted.adapters), adapted.view) == (["connection"], before.checkpoint.view)


def test_its_environment_is_locked_with_all_that_our_rewards_may_import():
    root = Path(__file__).parents[3]

    def dependencies(folder):
        packages = tomllib.loads((folder / "uv.lock").read_text("utf-8"))["package"]
        (ours,) = (package for package in packages if package["name"] == "diagramnet")
        return {needed["name"] for needed in ours["metadata"]["requires-dist"] if "marker" not in needed}

    assert dependencies(root / "environments" / "verl") == dependencies(root), (
        "uv lock --project environments/verl"
    )


def test_a_failure_of_verl_is_reported(tmp_path):
    from diagramnet.training.verl.train import follow

    with pytest.raises(UserError, match="status 3"):
        follow([sys.executable, "-c", "exit(3)"], Relay(tmp_path, load_config([]).reward, 0, Tracker()))
