import json
import subprocess
import sys

import pytest
import yaml

from diagramnet.cli.main import main

SCORE_KEYS = {"S1", "S2", "S3", "task1_score", "task2_score", "final_score"}


def diagramnet(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "diagramnet.cli", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_cfg_job_prints_the_settings_even_if_one_is_missing(capsys):
    assert main(["sft", "experiment=paper", "--cfg", "job", "sft.epochs=7"]) == 0
    printed = yaml.safe_load(capsys.readouterr().out)
    assert (printed["sft"]["epochs"], printed["data"]["root"]) == (7, "???")


def test_each_job_of_a_sweep_gets_its_own_run_folder(tmp_path):
    assert main(["synth", "-m", "experiment=smoke", "seed=1,2", f"run.dir={tmp_path}"]) == 0
    first, second = (
        sorted((tmp_path / f"seed={n}" / "synth" / "train" / "images").iterdir()) for n in (1, 2)
    )
    assert len(first) == len(second) == 4
    assert first[0].read_bytes() != second[0].read_bytes()


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ("data.root=nowhere", "data.root: there is no folder"),
        ("data.val_split=dev", "data.val_split: there is no folder"),
        ("data.questions=[nowhere.csv]", "nowhere.csv"),
        ("model.name=./no/such/model", "no such model folder"),
        ("lora.epoch=2", "lora.epochs"),
    ],
)
def test_bad_input_stops_the_pipeline_before_it_writes_anything(data_root, tmp_path, capsys, wrong, named):
    assert main(["pipeline", f"data.root={data_root}", f"run.dir={tmp_path}/run", wrong]) == 2
    assert named in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("box", "target", "field"), [([9, 9, 9, 9], [], "Pos"), ([0, 0, 9, 9], ["Nobody"], "Connection.output")]
)
def test_a_faulty_label_is_named_with_its_field(data_root, tmp_path, capsys, box, target, field):
    row = {"Component": "A", "Pos": box, "I_O": {"input": 0, "output": len(target)}}
    row["Connection"] = {"input": [], "output": target}
    (data_root / "val" / "jsons" / "synth_000010.json").write_text(json.dumps({"task1": [row]}))
    assert main(["pipeline", f"data.root={data_root}", f"run.dir={tmp_path}/run"]) == 2
    message = capsys.readouterr().err
    assert "synth_000010.json" in message
    assert field in message
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_smoke_preset_runs_every_stage_and_its_run_recognises(tmp_path):
    command = ["pipeline", "experiment=smoke", f"run.dir={tmp_path}"]
    first = diagramnet(*command)
    scores = json.loads((tmp_path / "scores.json").read_bytes())
    assert list(scores) == ["base", "sft", "grpo", "lora"]
    assert all(phase.keys() >= SCORE_KEYS and phase["S1"] == 1 for phase in scores.values())
    assert first.stdout.startswith("Scores: 2 diagrams of synthetic val, mode workflow, labelled boxes")

    again = diagramnet(*command)
    assert again.stdout == first.stdout
    assert "starting" not in again.stderr

    pictures = tmp_path / "synth" / "val" / "images"
    diagramnet("recognize", pictures, "--model", tmp_path, "--no-names", "--out", tmp_path / "read")
    assert len(list((tmp_path / "read").glob("*.json"))) == 2


@pytest.mark.slow
def test_sft_visibly_learns(tmp_path):
    brief = ["data.synthetic=300", "data.synthetic_val=30", "sft.epochs=2", "stages=[sft,eval]"]
    assert main(["pipeline", "experiment=laptop", f"run.dir={tmp_path}", "tracking=disabled", *brief]) == 0
    scores = json.loads((tmp_path / "scores.json").read_bytes())
    assert scores["sft"]["S3"] >= scores["base"]["S3"] + 0.1


@pytest.mark.slow
def test_the_tracer_trains_and_is_scored_with_no_language_model(data_root, tmp_path, capsys):
    common = [f"data.root={data_root}", f"run.dir={tmp_path}/run", "tracking=disabled"]
    assert main(["tracer", *common, "tracer.epochs=1", "tracer.synthetic=2"]) == 0
    assert main(["eval", *common, "eval.mode=tracer"]) == 0
    assert "| Tracer | 1.000 |" in capsys.readouterr().out
    assert not (tmp_path / "run" / "base").exists()
