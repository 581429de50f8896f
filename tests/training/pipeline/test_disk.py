import json
import logging
from types import SimpleNamespace

import pytest
from fixtures.trainers import train_sft

from diagramnet.cli.main import main
from diagramnet.conf.cluster import CheckpointConfig
from diagramnet.runtime.errors import UserError
from diagramnet.training.config.compose import load_config
from diagramnet.training.config.trainers import TrainConfig
from diagramnet.training.pipeline.disk import check_space, disk_needs, folder_size

GB = 10**9
QWEN_3B = {
    "model_type": "qwen2_5_vl",
    "tie_word_embeddings": True,
    "text_config": {
        "vocab_size": 151936,
        "hidden_size": 2048,
        "intermediate_size": 11008,
        "num_hidden_layers": 36,
        "num_attention_heads": 16,
        "num_key_value_heads": 2,
    },
    "vision_config": {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "out_hidden_size": 2048},
}


@pytest.fixture
def paper(tmp_path, data_root):
    """The preset's overrides, on a folder that describes the 3B model."""
    (tmp_path / "config.json").write_text(json.dumps(QWEN_3B))
    return [
        "experiment=paper",
        f"model.name={tmp_path}",
        f"data.root={data_root}",
        f"run.dir={tmp_path}/a/run",
    ]


@pytest.fixture
def leave_free(monkeypatch):
    return lambda free: monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))


def test_a_run_that_would_fill_the_disk_is_not_queued(paper, leave_free, tmp_path, capsys):
    leave_free(150 * GB)
    assert main(["pipeline", *paper, "launcher=slurm"]) == 2
    message = capsys.readouterr().err
    assert "needs up to 172.7 GB" in message
    assert "A checkpoint is 52.6 GB" in message
    assert not (tmp_path / "a").exists()


def test_the_need_is_stated_and_what_an_earlier_attempt_wrote_counts_towards_it(paper, leave_free, caplog):
    config = load_config([*paper, "checkpoint.keep=1"])
    leave_free(100 * GB)
    with pytest.raises(UserError, match=r"112\.6 GB"):
        check_space(["sft"], config)

    (config.run.dir / "sft").mkdir(parents=True)
    with (config.run.dir / "sft" / "sparse").open("wb") as file:
        file.truncate(52 * GB)
    with caplog.at_level(logging.INFO, "diagramnet"):
        check_space(["sft"], config)
    assert "keeps 7.5 GB. 152.0 GB is free" in caplog.text


def test_a_real_checkpoint_is_as_large_as_calculated(tiny_qwen, tiny_samples, tmp_path):
    every_step = CheckpointConfig(every_steps=1)
    train_sft(TrainConfig(max_steps=1), tiny_qwen, tiny_samples, tmp_path, checkpoint=every_step)
    need = disk_needs(["sft"], load_config([f"model.name={tiny_qwen.name}", "model.max_pixels=null"]))["sft"]
    assert folder_size(tmp_path / "checkpoints") == pytest.approx(need.checkpoint, rel=0.2)
