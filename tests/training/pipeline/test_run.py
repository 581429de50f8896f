"""Skipping, resuming and refusing. The real stages run in tests/cli/test_stages.py."""

import shutil
from dataclasses import replace

import pytest
from PIL import Image

from diagramnet.data.labels import read_diagram
from diagramnet.data.native import write_native
from diagramnet.data.splits import read_split
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.runs import RunFolder
from diagramnet.tracer.views import Views
from diagramnet.training.config.compose import load_config
from diagramnet.training.pipeline.run import run_command
from diagramnet.training.stages import STAGES, load_stage


@pytest.fixture
def failing():
    """The stages that stop after saving a checkpoint."""
    return set()


@pytest.fixture
def launch(data_root, tmp_path, monkeypatch, failing):
    """Runs a command whose stages only leave a file, and returns their names."""
    ran = []

    def leave_a_file(context):
        ran.append(context.out.name)
        with (context.out / "optimizer.pt").open("a") as file:
            file.write("x")
        if context.out.name in failing:
            raise KeyboardInterrupt

    for name in STAGES:
        stage = replace(load_stage(name), run=leave_a_file)
        monkeypatch.setattr(f"diagramnet.training.stages.{name}.STAGE", stage)

    def run(command, *overrides):
        ran.clear()
        common = [f"data.root={data_root}", f"run.dir={tmp_path}/run", "tracking=disabled", "eval.main=true"]
        run_command(command, load_config([*common, *overrides]))
        return list(ran)

    return run


def test_an_unchanged_stage_is_skipped(launch):
    assert launch("pipeline") == [
        "synth",
        "detector",
        "samples",
        "base",
        "sft",
        "mine",
        "grpo",
        "lora",
        "eval",
    ]
    assert launch("pipeline", "sft.log_steps=5", "checkpoint.every_steps=3", "deepspeed=zero3") == []


def test_stages_run_one_by_one_equal_the_pipeline(launch):
    for stage in ("synth", "sft", "detector", "mine", "grpo", "lora", "eval"):
        assert launch(stage)[-1] == stage
    assert launch("pipeline") == []


def test_a_change_needs_permission_and_reruns_only_what_follows(launch, tmp_path):
    launch("pipeline")
    with pytest.raises(UserError, match=r"grpo\.clip was 0\.2, now 0\.3.*run\.overwrite=true"):
        launch("pipeline", "grpo.clip=0.3")
    assert launch("pipeline", "grpo.clip=0.3", "run.overwrite=true") == ["grpo", "lora", "eval"]
    assert (tmp_path / "run" / "grpo" / "optimizer.pt").read_text() == "x"


def test_a_corrected_label_is_a_change(launch, data_root):
    launch("sft")
    path = data_root / "train" / "jsons" / "synth_000000.json"
    diagram = read_diagram(path)
    write_native(path, replace(diagram, edges=diagram.edges[1:]))
    with pytest.raises(UserError, match=r"train\.fingerprint"):
        launch("sft")


def test_a_stopped_stage_keeps_its_checkpoints(launch, failing, tmp_path):
    failing.add("sft")
    with pytest.raises(KeyboardInterrupt):
        launch("pipeline")
    failing.clear()
    with pytest.raises(UserError, match="holds checkpoints"):
        launch("pipeline", "sft.epochs=9")
    with pytest.raises(UserError, match="lora builds on sft"):
        launch("lora")
    assert launch("pipeline")[0] == "sft"
    assert (tmp_path / "run" / "sft" / "optimizer.pt").read_text() == "xx"


def test_a_stage_records_what_made_it(launch, tmp_path):
    launch("detector", "seed=5")
    record = RunFolder(tmp_path / "run").finished("detector")
    assert (record.seed, record.config["seed"], record.settings["train"]["real"]) == (5, 5, 3)
    assert record.settings["train"]["fingerprint"]
    assert {"python", "torch", "diagramnet"} <= record.versions.keys()


def test_a_folder_that_is_not_ours_is_never_replaced(launch, tmp_path):
    (tmp_path / "run" / "detector").mkdir(parents=True)
    (tmp_path / "run" / "detector" / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not ours"):
        launch("pipeline", "run.overwrite=true")
    assert (tmp_path / "run" / "detector" / "notes.txt").exists()


def test_a_second_launch_stops_before_any_stage(launch, tmp_path):
    run = RunFolder(tmp_path / "run")
    with run.lock("lora"), pytest.raises(UserError, match="another launch"):
        launch("pipeline")
    assert run.record("synth") is None


@pytest.mark.parametrize("split", ["val", "public"])
def test_it_refuses_to_train_on_a_copy_of_an_evaluation_image(launch, data_root, split):
    original = data_root / "val" / "images" / "synth_000010.png"
    Image.open(original).save(data_root / "train" / "images" / "figure3.jpg", quality=85)
    shutil.copy(
        data_root / "val" / "jsons" / "synth_000010.json", data_root / "train" / "jsons" / "figure3.json"
    )
    (data_root / "val").rename(data_root / split)
    with pytest.raises(UserError, match=r"figure3\.jpg is a copy of .*synth_000010\.png"):
        launch("detector", "data.val_split=" + ("val" if split == "val" else "null"))


def remove_edges(split):
    for path in (split / "jsons").iterdir():
        write_native(path, replace(read_diagram(path), edges=()))


def test_boxes_without_edges_do_not_teach_connections(launch, data_root):
    remove_edges(data_root / "train")
    for command in ("tracer", "sft", "pipeline"):
        with pytest.raises(UserError, match=r"no label in .*train has all its edges"):
            launch(command)
    assert launch("detector") == ["detector"]
    assert launch("sft", "data.per_diagram.connection=0") == ["samples", "base", "sft"]


def test_a_split_that_mixes_wired_labels_with_boxes_names_the_boxes(launch, data_root, caplog):
    path = min((data_root / "train" / "jsons").iterdir())
    write_native(path, replace(read_diagram(path), edges=()))
    assert launch("tracer") == ["tracer"]
    assert f"not wired: {path.stem}" in caplog.text
    examples = read_split(data_root / "train")
    assert Views(examples).examples == examples[1:]


def test_the_tracer_is_not_selected_on_boxes_without_edges(launch, data_root):
    remove_edges(data_root / "val")
    with pytest.raises(UserError, match=r"no label in .*val has all its edges"):
        launch("tracer")


def test_checkpoints_are_deleted_once_their_stage_has_finished(launch, failing, tmp_path):
    failing.add("lora")
    with pytest.raises(KeyboardInterrupt):
        launch("lora")
    out = tmp_path / "run" / "lora"
    for folder in ("checkpoints/checkpoint-1", "qa/checkpoints/checkpoint-1", "model"):
        (out / folder).mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt):
        launch("lora")
    assert len(list(out.rglob("checkpoint-1"))) == 2

    failing.clear()
    launch("lora")
    assert not list(out.rglob("checkpoint-1"))
    assert (out / "model").is_dir()
