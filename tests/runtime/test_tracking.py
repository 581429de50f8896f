import json

import pytest
from fixtures.slurm import free_port
from fixtures.wandb_runs import offline_runs
from PIL import Image

from diagramnet.conf.cluster import TrackingConfig
from diagramnet.runtime import tracking
from diagramnet.runtime.tracking import METRICS_FILE, read_metrics, track


def picture():
    return Image.new("RGB", (8, 8))


def test_metrics_and_tables_reach_local_files_without_wandb(tmp_path):
    with track(TrackingConfig("disabled"), tmp_path, "sft", tmp_path / "sft", {}) as tracker:
        tracker.log({"loss": 0.5, "grad_norm": float("nan")}, step=3)
        tracker.table("completions", [{"task": "qa", "completion": "Σ"}])
    with (tmp_path / "sft" / METRICS_FILE).open("a") as file:
        file.write('{"loss": 0.')

    (row,) = read_metrics(tmp_path / "sft")
    assert (row["step"], row["loss"], row["grad_norm"]) == (3, 0.5, None)
    assert json.loads((tmp_path / "sft" / "completions.jsonl").read_bytes())["completion"] == "Σ"
    assert not (tmp_path / "wandb").exists()


def test_only_the_first_rank_writes(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    with track(TrackingConfig(), tmp_path, "sft", tmp_path / "sft", {}) as tracker:
        tracker.log({"loss": 0.5})
    assert list(tmp_path.iterdir()) == []


def test_diagrams_reach_wandb_only_on_request(tmp_path):
    for stage, config in {"sft": TrackingConfig(), "grpo": TrackingConfig(upload_diagrams=True)}.items():
        with track(config, tmp_path, stage, tmp_path / stage, {}) as tracker:
            tracker.diagram("example", picture)

    shown = {run.name: "example" in run.logged for run in offline_runs(tmp_path)}
    assert shown == {"sft": False, "grpo": True}
    assert len(list(tmp_path.glob("wandb/offline-run-*/**/*.png"))) == 1


def test_wandb_failing_in_mid_run_stops_nothing(tmp_path, caplog):
    import wandb

    with track(TrackingConfig(), tmp_path, "sft", tmp_path / "sft", {}) as tracker:
        wandb.run.finish()
        tracker.log({"loss": 0.5})
        tracker.log({"loss": 0.25})

    assert [row["loss"] for row in read_metrics(tmp_path / "sft")] == [0.5, 0.25]
    assert caplog.text.count("wandb failed") == 1


@pytest.mark.slow
def test_an_unreachable_server_leaves_an_offline_run(tmp_path, monkeypatch):
    import wandb

    wandb.teardown()
    monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    monkeypatch.setattr(tracking, "WANDB_TIMEOUT_SECONDS", 10)
    with track(TrackingConfig("online"), tmp_path, "sft", tmp_path / "sft", {}) as tracker:
        tracker.log({"loss": 0.5}, step=1)
    wandb.teardown()

    (run,) = offline_runs(tmp_path)
    assert run.history[0]["loss"] == 0.5
