"""Training processes that really die, or really run out of disk."""

import multiprocessing
import signal
from functools import partial

import pytest
from fixtures.faults import fill_disk, kill, kill_during_the_next_save, train_with_fault, weights_of
from fixtures.trainers import train_lora, train_sft

from diagramnet.conf.cluster import CheckpointConfig, DeepSpeedConfig
from diagramnet.runtime.errors import UserError
from diagramnet.runtime.preemption import STOPPED_EARLY
from diagramnet.runtime.tracking import Tracker, read_metrics
from diagramnet.training.config.trainers import LoraConfig, TrainConfig

pytestmark = pytest.mark.slow

# Two epochs of three steps. The checkpoint at step 2 is in mid-epoch.
SFT = TrainConfig(learning_rate=1e-2, epochs=2)


@pytest.fixture(scope="module")
def train(tiny_qwen, tiny_samples):

    return partial(train_sft, SFT, tiny_qwen, tiny_samples, checkpoint=CheckpointConfig(every_steps=2))


@pytest.fixture(scope="module")
def unbroken(train, tmp_path_factory):
    return weights_of(train(tmp_path_factory.mktemp("unbroken"), Tracker()))


def exit_code_of(*arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["diagramnet.training.stages.sft"])
    process = context.Process(target=train_with_fault, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def assert_resumes(train, out, unbroken, first_step):
    import torch

    resumed = weights_of(train(out, Tracker(out)))
    assert read_metrics(out)[0]["step"] == first_step
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_killed_during_a_step(train, unbroken, tmp_path):
    assert exit_code_of(train, tmp_path, 4, kill) == -signal.SIGKILL
    assert_resumes(train, tmp_path, unbroken, first_step=3)


def test_killed_during_a_save(train, unbroken, tmp_path):
    assert exit_code_of(train, tmp_path, 4, kill_during_the_next_save) == -signal.SIGKILL
    assert (tmp_path / "checkpoints" / ".draft" / "checkpoint-4" / "model.safetensors").exists()
    assert_resumes(train, tmp_path, unbroken, first_step=3)


def test_sigterm_saves_the_step_in_progress(train, unbroken, tmp_path):
    assert exit_code_of(train, tmp_path, 3, partial(signal.raise_signal, signal.SIGTERM)) == STOPPED_EARLY
    assert_resumes(train, tmp_path, unbroken, first_step=4)


def test_an_adapter_resumes_with_the_same_dropout(tiny_qwen, tiny_samples, tmp_path):

    config = LoraConfig(learning_rate=1e-2, epochs=2, rank=2, dropout=0.5, tasks=["qa"])
    train = partial(train_lora, config, tiny_qwen, tiny_samples, checkpoint=CheckpointConfig(every_steps=2))
    assert exit_code_of(train, tmp_path, 4, kill) == -signal.SIGKILL
    assert_resumes(train, tmp_path, weights_of(train(tmp_path / "unbroken", Tracker())), first_step=3)


def test_a_full_disk_leaves_the_last_checkpoint_whole(train, unbroken, tmp_path):
    keeping_one = partial(train, checkpoint=CheckpointConfig(every_steps=2, keep=1))
    with pytest.raises(UserError, match="Could not save step 4"):
        train_with_fault(keeping_one, tmp_path, 4, partial(fill_disk, tmp_path / "checkpoints", 4))
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["checkpoint-2"]
    assert_resumes(train, tmp_path, unbroken, first_step=3)


def test_zero3_needs_no_torchrun_for_one_rank(train, unbroken, tmp_path):
    import torch

    assert exit_code_of(partial(train, deepspeed=DeepSpeedConfig(enabled=True)), tmp_path, 0, None) == 0
    assert list(tmp_path.glob("checkpoints/checkpoint-6/global_step*/*optim_states.pt"))
    name = "model/model.embed_tokens.weight"
    torch.testing.assert_close(weights_of(tmp_path / "model")[name], unbroken[name], rtol=0, atol=1e-3)
