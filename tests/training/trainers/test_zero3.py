"""Real DeepSpeed on two CPU ranks, against one plain process."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from fixtures.faults import weights_of
from fixtures.models import chain_samples
from fixtures.trainers import smoke_pipeline, smoke_selftest, train_grpo, train_lora, train_sft

from diagramnet.conf.cluster import DeepSpeedConfig
from diagramnet.runtime.tracking import Tracker, read_metrics
from diagramnet.training.config.trainers import GrpoConfig, LoraConfig, TrainConfig

pytestmark = pytest.mark.slow

PROGRAM = Path(__file__).parent / "programs" / "two_ranks.py"
ZERO3 = DeepSpeedConfig(enabled=True)
ZERO2 = DeepSpeedConfig(enabled=True, stage=2)
OFFLOAD = DeepSpeedConfig(enabled=True, offload_optimizer=True, offload_parameters=True)
RESUMED = ["uneven", "grpo", "lora", "zero2"]
STEPS = {"max_steps": 3, "learning_rate": 1e-2, "schedule": "constant"}


@pytest.fixture(scope="module")
def runs(require, tmp_path_factory, tiny_qwen, tiny_smolvlm, tiny_trees):
    require(find_spec("deepspeed"), "DeepSpeed is not installed; the cluster extra brings it")

    folder = tmp_path_factory.mktemp("ranks")
    wide, tall, text = tiny_trees
    # Three trees over two ranks of two, one of which the budget splits: unequal in every way.
    uneven = [*chain_samples(folder, "long", (200, 50), 6), *tall, *text]
    splitting = replace(tiny_qwen, token_budget=400)
    sft = TrainConfig(**STEPS, diagrams_per_device=2, gradient_checkpointing=True)
    grpo = GrpoConfig(**STEPS, diagrams_per_device=2, group_size=2, max_new_tokens=6)
    lora = LoraConfig(
        **STEPS, diagrams_per_device=2, rank=2, tasks=["connection", "qa"], gradient_checkpointing=True
    )
    cases = {
        "text_only_rank": (train_sft, TrainConfig(**STEPS), tiny_qwen, [*wide, *text], ZERO3),
        "uneven": (train_sft, sft, splitting, uneven, ZERO3),
        "smolvlm": (train_sft, sft, tiny_smolvlm, uneven, ZERO3),
        "offload": (train_sft, sft, splitting, uneven, OFFLOAD),
        "unsharded": (train_sft, sft, splitting, uneven, DeepSpeedConfig()),
        "grpo": (train_grpo, grpo, splitting, uneven, ZERO3),
        "grpo_with_kl": (train_grpo, replace(grpo, kl_weight=0.1), tiny_qwen, [*tall, *text], ZERO3),
        "lora": (train_lora, lora, splitting, uneven, ZERO3),
        "zero2": (train_sft, sft, splitting, uneven, ZERO2),
        "zero2_grpo": (train_grpo, grpo, splitting, uneven, ZERO2),
    }
    ranked = {name: (partial(*case[:4], deepspeed=case[4]), False) for name, case in cases.items()}
    ranked |= {f"resumed_{name}": (ranked[name][0], True) for name in RESUMED}
    ranked["pipeline"] = (smoke_pipeline, False)
    ranked["selftest"] = (smoke_selftest, False)
    (folder / "cases.pickle").write_bytes(pickle.dumps(ranked))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(PROGRAM.parents[3]), prepend=os.pathsep)
        patch.setenv("OMP_NUM_THREADS", "1")
        launch = subprocess.Popen([*torchrun, PROGRAM, folder])
    with launch:
        try:
            assert launch.wait(timeout=1800) == 0
        finally:
            launch.terminate()

    def alone(name):
        out = tmp_path_factory.mktemp(name)
        train, config, model, samples, _ = cases[name]
        train(replace(config, accumulation=2), model, samples, out=out, tracker=Tracker(out))
        return out

    return SimpleNamespace(folder=folder, alone=alone)


def curve(folder, *names):
    return [value for row in read_metrics(folder) for name, value in row.items() if name.endswith(names)]


@pytest.mark.parametrize(
    "name",
    [
        *("text_only_rank", "uneven", "smolvlm", "offload", "unsharded", "grpo", "grpo_with_kl", "lora"),
        *("zero2", "zero2_grpo"),
    ],
)
def test_two_ranks_train_as_one_process_does(runs, name):
    alone, ranked = runs.alone(name), runs.folder / name
    for metric in ("loss", "grad_norm", "reward"):
        assert curve(ranked, metric) == pytest.approx(curve(alone, metric), rel=1e-3, abs=1e-5), metric
    assert len(curve(ranked, "grad_norm")) >= 3
    assert min(curve(ranked, "grad_norm")) > 0
    whole_weights = name.startswith(("unsharded", "zero2"))
    assert (name in json.loads((runs.folder / "sharded.json").read_bytes())) != whole_weights

    ours, theirs = weights_of(ranked / "model"), weights_of(alone / "model")
    assert {key: value.shape for key, value in ours.items()} == {k: v.shape for k, v in theirs.items()}
    # Adam turns the rounding noise of a gradient that should be 0 into a whole step, so compare means.
    gap = sum((ours[key] - theirs[key]).abs().sum() for key in ours) / sum(v.numel() for v in ours.values())
    assert gap < STEPS["learning_rate"] / 100


def test_no_part_of_an_earlier_model_is_alive_when_the_next_one_loads(runs):
    alive = json.loads((runs.folder / "alive.json").read_bytes())
    assert len(alive["lora"]) >= 2
    assert {name: counts for name, counts in alive.items() if any(counts)} == {}


def test_zero2_shards_the_optimiser(runs):
    shards = list(runs.folder.glob("resumed_zero2/checkpoints/checkpoint-2/*/*optim_states.pt"))
    weights = (runs.folder / "zero2" / "model" / "model.safetensors").stat().st_size
    # Half each of the master weights and of Adam's two moments.
    assert [shard.stat().st_size / weights for shard in shards] == pytest.approx([1.5, 1.5], rel=0.1)


def test_a_finished_stage_keeps_no_optimiser_state(runs):
    assert (runs.folder / "pipeline" / "sft" / "model").is_dir()
    assert any("seconds_per_save" in row for row in read_metrics(runs.folder / "pipeline" / "sft"))
    assert not list(runs.folder.glob("pipeline/sft/**/*optim*"))


@pytest.mark.parametrize("name", RESUMED)
def test_a_warning_to_one_rank_saves_all_and_they_resume_to_the_same_weights(runs, name):
    import torch

    resumed = runs.folder / f"resumed_{name}"
    assert read_metrics(resumed)[0]["step"] == 3
    unbroken = weights_of(runs.folder / name / "model")
    torch.testing.assert_close(weights_of(resumed / "model"), unbroken, rtol=0, atol=0)


def test_selftest_passes_every_check_and_leaves_only_its_report_and_metrics(runs):
    run = runs.folder / "selftest"
    report = (run / "selftest" / "report.txt").read_text()
    stages = ["sft", "mine", "grpo", "lora", "eval", "detector"]
    passed = [name.strip() for name in re.findall(r"^ok +(.{15})", report, re.MULTILINE)]
    assert passed == ["devices", "collectives", "data and disk", "shared prefix", *stages]
    assert "on 2 rank(s) with gloo" in report
    assert re.findall(r"^\| (\w+) +\| [\d.]+ +\| - +\| [\d.]+ [MG]B", report, re.MULTILINE) == stages
    assert [path.name for path in run.iterdir()] == ["selftest"]
    assert not list(run.rglob("*.safetensors"))
    assert any("seconds_per_save" in row for row in read_metrics(run / "selftest" / "grpo"))


def test_mining_and_evaluation_on_two_ranks_give_what_one_does(runs):
    run = runs.folder / "pipeline"

    def take_results():
        files = [run / "mine" / "hard.jsonl", run / "scores.json", *run.glob("eval/sft/**/*.json")]
        results = {path: path.read_text() for path in files}
        for stage in ("mine", "eval"):
            shutil.rmtree(run / stage)
        return results

    on_two = take_results()
    smoke_pipeline(run, Tracker())
    assert len(on_two) > 2
    assert take_results() == on_two
