import pytest

from diagramnet.cli.main import main
from diagramnet.runtime.errors import UserError
from diagramnet.training.config.compose import load_config
from diagramnet.training.pipeline.devices import require_gpus

HEADER = "| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05   CUDA Version: 12.2 |"


@pytest.fixture
def gpus(monkeypatch):
    def show(count):
        monkeypatch.setattr("torch.cuda.is_available", lambda: count > 0)
        monkeypatch.setattr("torch.cuda.device_count", lambda: count)

    return show


def test_a_run_that_asked_for_gpus_stops_at_once_with_both_cuda_versions(gpus, tmp_path, monkeypatch, capsys):
    gpus(0)
    monkeypatch.setattr("torch.version.cuda", "13.0")
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{HEADER}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    assert main(["sft", "experiment=smoke", "launcher.gpus=1", f"run.dir={tmp_path}/run"]) == 2
    message = capsys.readouterr().err
    assert "built for CUDA 13.0" in message
    assert "535.104.05, for CUDA up to 12.2" in message
    assert not (tmp_path / "run").exists()


def test_each_rank_needs_a_gpu_of_its_own(gpus, monkeypatch):
    config = load_config(["launcher.gpus=4"])
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    gpus(4)
    require_gpus(["sft"], config)
    gpus(2)
    with pytest.raises(UserError, match=r"4 ranks .* sees 2"):
        require_gpus(["sft"], config)


def test_only_stages_that_asked_for_a_gpu_and_run_a_model_need_one(gpus):
    gpus(0)
    paper = ["experiment=paper", "data.root=data"]
    require_gpus(["synth", "eval"], load_config([*paper, "eval.mode=tracer"]))
    require_gpus(["detector", "sft", "eval"], load_config([*paper, "resources=cpu", "launcher.gpus=0"]))
    with pytest.raises(UserError, match="eval asks for 1 GPU"):
        require_gpus(["synth", "eval"], load_config(paper))
