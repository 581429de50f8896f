"""Runs verl on the hard samples, and turns its checkpoint into a model folder like TRL's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from transformers import AutoConfig, AutoProcessor

from ...runtime.errors import UserError
from ...runtime.preemption import Preempted, stop_requests
from ...runtime.tracking import Tracker
from ...tasks.samples import Sample
from ...vlm.backbone import drafting
from ...vlm.checkpoint import read_checkpoint, write_manifest
from ...vlm.config import ModelConfig
from ...vlm.encoding import Encoder
from ..settings import Config
from .checks import verl_python
from .overrides import verl_overrides
from .relay import Relay
from .rows import write_rows

_POLL_SECONDS = 5


def train_verl(
    config: Config, model: ModelConfig, samples: Sequence[Sample], out: Path, tracker: Tracker
) -> Path:
    """Train on all of this node's GPUs, resuming from out/checkpoints, and return out/model."""
    python, gpus = verl_python(config.verl), torch.cuda.device_count()
    if gpus == 0:
        raise UserError("verl cannot train without a GPU. grpo.backend=trl can.")
    overrides = prepare(config, model, samples, gpus, out)
    relay = Relay(out, config.reward, config.grpo.no_signal_patience, tracker)
    follow([str(python), "-P", "-m", "verl.trainer.main_ppo", *overrides], relay)
    return convert_checkpoint(python, model, out)


def prepare(config: Config, model: ModelConfig, samples: Sequence[Sample], gpus: int, out: Path) -> list[str]:
    """Write the data under `out`, and return the overrides with which verl trains on it."""
    checkpoint, weights = read_checkpoint(model), _weights_folder(model)
    if checkpoint.adapters or AutoConfig.from_pretrained(weights).model_type != "qwen2_5_vl":
        raise UserError(f"verl trains whole Qwen2.5-VL models only. Use grpo.backend=trl for {model.name}.")
    encoder = Encoder(AutoProcessor.from_pretrained(weights), checkpoint.view)
    rows = write_rows(samples, encoder, checkpoint.view, out / "data")
    return verl_overrides(config, weights, rows, gpus, out.resolve())


def follow(command: Sequence[str], relay: Relay) -> None:
    """Run verl to its end. It cannot save on request, so a stop loses the steps since its last save."""
    environment = os.environ | {"VERL_FILE_LOGGER_PATH": str(relay.log_file.resolve())}
    with stop_requests() as stop, subprocess.Popen(command, env=environment, stdout=sys.__stderr__) as verl:
        try:
            while verl.poll() is None and not stop.wait(_POLL_SECONDS):
                relay.catch_up()
        finally:
            verl.terminate()
    relay.catch_up(ended=True)
    if stop.is_set():
        raise Preempted
    if verl.returncode != 0:
        raise UserError(
            f"verl ended with status {verl.returncode}. The same command resumes from its last save."
        )


def convert_checkpoint(python: Path, model: ModelConfig, out: Path) -> Path:
    """Merge the last checkpoint's shards. All but the weights comes from `model`, which verl started from."""
    checkpoints, merged = out / "checkpoints", out / ".merged"
    step = int((checkpoints / "latest_checkpointed_iteration.txt").read_text())
    shutil.rmtree(merged, ignore_errors=True)
    merger = [python, "-P", "-m", "verl.model_merger", "merge", "--backend=fsdp"]
    folders = [f"--local_dir={checkpoints / f'global_step_{step}' / 'actor'}", f"--target_dir={merged}"]
    if subprocess.run([*merger, *folders], stdout=sys.__stderr__).returncode != 0:
        raise UserError(f"verl could not merge step {step} in {checkpoints}")
    with drafting(out / "model") as draft:
        # verl's older transformers rewrites the config and the processor in its own dialect.
        weights = shutil.ignore_patterns("*.safetensors*", "*.bin", ".*")
        shutil.copytree(_weights_folder(model), draft, ignore=weights)
        for path in merged.glob("*.safetensors*"):
            path.rename(draft / path.name)
        write_manifest(draft, read_checkpoint(model).view)
    shutil.rmtree(merged)
    return out / "model"


def _weights_folder(model: ModelConfig) -> Path:
    weights = read_checkpoint(model).weights
    return Path(weights).resolve() if Path(weights).is_dir() else Path(snapshot_download(weights))
