from dataclasses import fields
from importlib.resources import files

import pytest

from diagramnet.detector.config import DetectorConfig
from diagramnet.runtime.errors import UserError
from diagramnet.tracer.config import TracerConfig
from diagramnet.training.config.compose import load_config, override, sweep

CHOICES = sorted(
    f"{group.name}={option.name.removesuffix('.yaml')}"
    for group in files("diagramnet.conf").iterdir()
    if group.is_dir() and group.name not in ("__pycache__",)
    for option in group.iterdir()
)


@pytest.mark.parametrize("choice", CHOICES)
def test_every_shipped_config_loads(choice, tmp_path):
    assert load_config([choice, override("data.root", tmp_path)]).data.root == tmp_path


def test_the_paper_preset_will_not_train_on_the_demo_data():
    with pytest.raises(UserError, match=r"needs data\.root"):
        load_config(["experiment=paper"])
    model = load_config(["experiment=paper", "data.root=data"]).model
    assert (model.name, model.dtype) == ("Qwen/Qwen2.5-VL-3B-Instruct", "bfloat16")


def test_every_field_of_the_detector_and_the_tracer_is_an_override():
    sections = {"detector": DetectorConfig(), "tracer": TracerConfig()}
    wanted = {
        (name, field.name): value + 1
        for name, section in sections.items()
        for field in fields(section)
        if type(value := getattr(section, field.name)) is int
    }
    config = load_config([f"{name}.{field}={value}" for (name, field), value in wanted.items()])
    assert {(name, field): getattr(getattr(config, name), field) for name, field in wanted} == wanted


def test_one_seed_reaches_every_stage():
    config = load_config(["seed=7", "lora.seed=8"])
    assert [config.detector.seed, config.sft.seed, config.mine.seed, config.lora.seed] == [7, 7, 7, 8]


@pytest.mark.parametrize("name", ["my data (v2)", "图", "it's", "2024"])
def test_a_path_needs_no_hydra_quoting(name):
    assert load_config([f"run.dir={name}"]).run.dir.name == name


def test_a_site_keeps_its_own_presets(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "ours.yaml").write_text("# @package _global_\ndefaults: [smoke]\nseed: 3\n")
    config = load_config(["experiment=ours"], tmp_path)
    assert (config.seed, config.run.dir.name) == (3, "smoke")

    (tmp_path / "experiment" / "ours.yaml").write_text("# @package _global_\nseed: 3\n", encoding="utf-8-sig")
    with pytest.raises(UserError, match="byte-order mark"):
        load_config(["experiment=ours"], tmp_path)


def test_a_sweep_is_every_combination():
    assert sweep(["seed=1,2", "stages=[sft,eval]"]) == [[f"seed={n}", "stages=[sft,eval]"] for n in (1, 2)]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("sft.learning_rte=1", "Did you mean sft.learning_rate"),
        ("+sft.speed=1", "no setting sft.speed"),
        ("experiment=desktop", "laptop"),
        ("laptop", "KEY=VALUE"),
        ("sft.epochs=many", "sft.epochs: .* 'many'"),
        ("sft.epochs=0", "sft.epochs: .* greater than 0"),
        ("sft.learning_rate=nan", "sft.learning_rate"),
        ("grpo.group_size=1", "grpo.group_size"),
        ("grpo.loss_type=ppo", "grpo.loss_type: .*dapo"),
        ("lora.tasks=[wires]", "lora.tasks.0: .*connection"),
        ("eval.mode=fast", "eval.mode: .*end_to_end"),
        ("stages=[sft,ppo]", "stages has ppo"),
        ("small.heads=3", "multiple of 8"),
        ("seed=1,2", "--multirun"),
        ("data.synthetic=0", "nothing to train on"),
        ("reward.qa.parts.exact=0", "reward.qa: .* not all be 0"),
    ],
)
def test_a_wrong_override_is_named(wrong, message):
    with pytest.raises(UserError, match=message):
        load_config([wrong])
