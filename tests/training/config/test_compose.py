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


def test_the_paper_preset_trains_only_what_the_workflow_uses_and_as_it_uses_it():
    config = load_config(["experiment=paper", "data.root=data"])
    assert config.detector.weights == "shipped"
    assert config.lora.tasks == ["connection", "qa"]
    assert [config.deepspeed.in_stage(name).enabled for name in ("sft", "grpo", "lora")] == [
        True,
        True,
        False,
    ]
    assert config.grpo.max_new_tokens >= 1024
    assert 0 < config.model.min_pixels < config.model.max_pixels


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


NAMES = [
    "my data (v2)",
    "图",
    "it's",
    "2024",
    "2027_01_05",
    "007",
    "1e3",
    "1.10",
    "True",
    "lr=0.1",
    "a[1]",
    "int(3)",
]


@pytest.mark.parametrize("name", [*NAMES, "null", "a,b", "[old]", "{x}", "'tis", "back\\", " padded "])
def test_a_folder_is_called_what_was_typed(name):
    assert load_config([f"run.dir={name}"]).run.dir.name == name


def test_so_is_each_item_of_a_list_and_each_job_of_a_sweep():
    files = load_config([f"data.questions=[{', '.join(NAMES)},'a,b']"]).data.questions
    assert [path.name for path in files] == [*NAMES, "a,b"]
    jobs = sweep([f"run.dir={','.join(NAMES)}"])
    assert [load_config(job).run.dir.name for job in jobs] == NAMES
    assert sweep(["data.questions=[01,a=b],[02]"]) == [["data.questions=[01,a=b]"], ["data.questions=[02]"]]
    assert sweep(["eval.model=choice(01,02)", "seed=range(1,2)"]) == [
        [f"eval.model=0{n}", "seed=1"] for n in (1, 2)
    ]


def test_so_is_any_other_text():
    overrides = ["launcher.account=0123", "launcher.partition=gpu,long", "+launcher.sbatch.comment=1_0"]
    overrides += ["verl.overrides=[a.b=1e-3,c=[1,2]]", "launcher.stages.sft={qos:01,gpus:2}"]
    config = load_config(overrides)
    launcher = config.launcher
    assert (launcher.account, launcher.partition, launcher.sbatch) == ("0123", "gpu,long", {"comment": "1_0"})
    assert (launcher.stages["sft"].qos, launcher.stages["sft"].gpus) == ("01", 2)
    assert config.verl.overrides == ["a.b=1e-3", "c=[1,2]"]


def test_hydras_quotes_escapes_references_and_null_still_work():
    overrides = ["run.dir=seed${seed}", "data.val_split=null", "eval.model='a b'", r"launcher.qos=a\=b"]
    config = load_config(overrides)
    assert (config.run.dir.name, config.data.val_split) == ("seed0", None)
    assert (config.eval.model, config.launcher.qos) == ("a b", "a=b")
    for text in ("${seed}", r"a\${seed}'\\", r"a\,b"):
        assert load_config([override("eval.model", text)]).eval.model == text


def test_a_preset_keeps_its_text_too(tmp_path):
    (tmp_path / "experiment").mkdir()
    preset = (
        "# @package _global_\nrun: {dir: 2027_01_05}\nlauncher: {account: 0123, time: 12:00:00}\nseed: 1_0\n"
    )
    (tmp_path / "experiment" / "01.yaml").write_text(preset)
    config = load_config(["experiment=01"], tmp_path)
    assert (config.run.dir.name, config.seed) == ("2027_01_05", 10)
    assert (config.launcher.account, config.launcher.time) == ("0123", "12:00:00")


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
        ("experiment=palmtop", "laptop"),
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
        ("deepspeed={stage:2,offload_parameters:true}", "only ZeRO-3"),
        ("data.synthetic=0", "nothing to train on"),
        ("reward.qa.parts.exact=0", "reward.qa: .* not all be 0"),
    ],
)
def test_a_wrong_override_is_named(wrong, message):
    with pytest.raises(UserError, match=message):
        load_config([wrong])
