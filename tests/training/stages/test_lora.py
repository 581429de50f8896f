from dataclasses import replace
from pathlib import Path

import pytest
import torch
from fixtures.trainers import train_lora
from safetensors.torch import load_file, save_file

from diagramnet.runtime.errors import UserError
from diagramnet.runtime.tracking import Tracker
from diagramnet.training.config.trainers import LoraConfig
from diagramnet.training.stages import lora
from diagramnet.vlm.adapters import check_adapter
from diagramnet.vlm.interface import Query, Sampling
from diagramnet.vlm.local import LocalModel

CONFIG = LoraConfig(learning_rate=3e-2, max_steps=4, rank=2, weight_decay=0.1, tasks=["qa", "listing"])


def test_each_adapter_switches_on_alone_and_exports_merged(tiny_model, tiny_samples, tmp_path):
    folder = train_lora(replace(CONFIG, export_merged=True), tiny_model, tiny_samples, tmp_path, Tracker())
    adapted = LocalModel(replace(tiny_model, name=str(folder)))
    merged = LocalModel(replace(tiny_model, name=str(tmp_path / "merged/qa")))

    def ask(model, adapter=None):
        sample = tiny_samples[0]
        return model.answer(sample.picture.load(), [Query(sample.prompt, 6)], Sampling(1.0, count=4), adapter)

    base = ask(LocalModel(tiny_model))
    assert set(adapted.adapters) == {"qa", "listing"}
    assert base != ask(adapted, "qa") == ask(merged) != ask(adapted, "listing") != base
    assert ask(adapted) == ask(adapted, "connection") == base
    names = load_file(folder / "adapters/qa/adapter_model.safetensors")
    assert all("language_model" in name or "text_model" in name for name in names)


def test_base_weights_are_unchanged(tiny_qwen, tiny_samples, tmp_path, monkeypatch):
    file, fit, checked = Path(tiny_qwen.name) / "model.safetensors", lora.TreeSftTrainer.fit, []

    def watched_fit(trainer, *args, **kwargs):
        before = {name: weights.clone() for name, weights in trainer.model.state_dict().items()}
        fit(trainer, *args, **kwargs)
        for name, weights in trainer.model.state_dict().items():
            assert weights.equal(before[name]) == ("lora_" not in name), name
            checked.append(name)

    monkeypatch.setattr(lora.TreeSftTrainer, "fit", watched_fit)
    on_disk = file.read_bytes()
    train_lora(
        replace(CONFIG, tasks=["qa"], freeze_vision=False), tiny_qwen, tiny_samples, tmp_path, Tracker()
    )
    assert any("visual" in name and "lora_" in name for name in checked)
    assert file.read_bytes() == on_disk


def test_a_second_launch_keeps_finished_adapters(tiny_qwen, tiny_samples, tmp_path):
    folder = train_lora(replace(CONFIG, tasks=["qa"]), tiny_qwen, tiny_samples, tmp_path, Tracker())
    written = (folder / "adapters/qa/adapter_model.safetensors").stat().st_mtime_ns
    train_lora(CONFIG, tiny_qwen, tiny_samples, tmp_path, Tracker())
    assert (folder / "adapters/qa/adapter_model.safetensors").stat().st_mtime_ns == written
    check_adapter(folder / "adapters/listing")


def test_an_adapter_of_empty_tensors_is_refused(tmp_path):
    save_file({"lora_A.weight": torch.empty(0)}, tmp_path / "adapter_model.safetensors")
    with pytest.raises(UserError, match="missing or empty"):
        check_adapter(tmp_path)


def test_a_task_without_samples_is_named(tiny_qwen, tiny_trees, tmp_path):
    with pytest.raises(UserError, match="listing"):
        train_lora(CONFIG, tiny_qwen, tiny_trees[2], tmp_path, Tracker())
