import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from diagramnet.cli.main import main
from diagramnet.runtime.tracking import read_metrics
from diagramnet.vlm.checkpoint import read_checkpoint
from diagramnet.vlm.config import ModelConfig

SCORE_KEYS = {"S1", "S2", "S3", "task1_score", "task2_score", "final_score"}


def diagramnet(*arguments, ranks=1):
    torchrun = (
        ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={ranks}"] if ranks > 1 else []
    )
    command = [sys.executable, *torchrun, "-m", "diagramnet.cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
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
        ("detector.weights=yolo.pt", "detector.weights"),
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


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """A finished run, its overrides, and what it printed."""
    run = tmp_path_factory.mktemp("smoke")
    overrides = ["experiment=smoke", f"run.dir={run}"]
    return run, overrides, diagramnet("pipeline", *overrides).stdout


@pytest.mark.slow
def test_the_smoke_preset_scores_every_phase_and_is_not_run_twice(smoke):
    run, overrides, printed = smoke
    scores = json.loads((run / "scores.json").read_bytes())
    assert list(scores) == ["base", "sft", "grpo", "lora", "blank"]
    assert all(phase.keys() >= SCORE_KEYS and phase["S1"] == 1 for phase in scores.values())
    assert printed.startswith("Scores: 2 diagrams of synthetic val, mode workflow, labelled boxes")
    assert "than the layout rule" in printed
    assert (run / "summary.png").exists()
    again = diagramnet("pipeline", *overrides)
    assert again.stdout == printed
    assert "starting" not in again.stderr


@pytest.mark.slow
def test_two_ranks_evaluate_as_one_does(smoke):
    run, overrides, _ = smoke
    folder = diagramnet("eval", *overrides, "eval.phases=[lora]", ranks=2).stdout.splitlines()[-1]
    alone, split = (
        {path.name: path.read_bytes() for path in Path(out, "lora", "predictions").iterdir()}
        for out in (run / "eval", folder)
    )
    assert len(alone) == 2
    assert split == alone


@pytest.mark.slow
def test_adapters_can_be_merged_afterwards_without_training_again(smoke):
    run, overrides, _ = smoke
    trained = (run / "lora" / "metrics.jsonl").read_bytes()
    assert main(["lora", *overrides, "lora.export_merged=true", "tracking=disabled"]) == 0
    assert (run / "lora" / "merged" / "connection" / "model.safetensors").exists()
    for folder in ("sft/model", "grpo/model", "lora/model", "lora/merged/connection"):
        assert read_checkpoint(ModelConfig(str(run / folder))).prompts.graph is False
    assert (run / "lora" / "metrics.jsonl").read_bytes() == trained


@pytest.mark.slow
def test_a_run_recognises(smoke, tmp_path):
    run = smoke[0]
    assert (
        main(["recognize", f"{run}/synth/val/images", f"--model={run}", "--no-names", f"--out={tmp_path}"])
        == 0
    )
    assert len(list(tmp_path.glob("*.json"))) == 2


@pytest.mark.slow
def test_a_tiny_model_learns_to_see_and_grpo_raises_its_reward_on_unseen_diagrams(tmp_path):
    brief = [
        "data.synthetic=1500",
        "data.synthetic_val=60",
        "synth.questions=0",
        "sft.stop_at_loss=0.35",
        "mine.diagrams=800",
        "stages=[sft,mine,grpo,eval]",
        "eval.phases=[grpo]",
    ]
    assert main(["pipeline", "experiment=laptop", f"run.dir={tmp_path}", "tracking=disabled", *brief]) == 0
    scores = json.loads((tmp_path / "scores.json").read_bytes())
    assert scores["grpo"]["S3"] > scores["blank"]["S3"] + 0.2
    first, *_, last = (row["val/reward"] for row in read_metrics(tmp_path / "grpo") if "val/reward" in row)
    assert last > first + 0.02


@pytest.mark.parametrize("other", ["grpo.backend=verl", "grpo.rollouts=vllm", "model.shared_prefix=false"])
def test_pointers_are_refused_where_positions_cannot_be_given(other, tmp_path, capsys):
    assert main(["pipeline", "experiment=laptop", f"run.dir={tmp_path}/run", other]) == 2
    assert "prompts.pointers" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_tracer_trains_and_is_scored_with_no_language_model(data_root, tmp_path, capsys):
    common = [f"data.root={data_root}", f"run.dir={tmp_path}/run", "tracking=disabled"]
    assert main(["tracer", *common, "tracer.epochs=1", "tracer.synthetic=2"]) == 0
    assert main(["eval", *common, "eval.mode=tracer"]) == 0
    assert "| Tracer | 1.000 |" in capsys.readouterr().out
    assert not (tmp_path / "run" / "base").exists()
