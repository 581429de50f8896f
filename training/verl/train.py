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

from ...conf.cluster import VerlConfig
from ...runtime import ranks
from ...runtime.errors import UserError
from ...runtime.preemption import Preempted, stop_requests
from ...tasks.config import PromptConfig
from ...tasks.samples import Sample
from ...vlm.backbone import drafting
from ...vlm.checkpoint import read_checkpoint, write_manifest
from ...vlm.config import ModelConfig
from ...vlm.encoding import Encoder
from ...vlm.families import FAMILIES
from ..config.run import Config
from ..trainers.job import TrainingJob
from .inputs import SCHEDULES, verl_overrides, write_rows
from .relay import Relay

_POLL_SECONDS = 5
_CHECKOUT_PYTHON = Path(__file__).parents[2] / "environments" / "verl" / ".venv" / "bin" / "python"


def verl_python(config: VerlConfig) -> Path:
    # Not resolved: a virtual environment's interpreter is a link out of it.
    python = Path(config.python).expanduser().absolute() if config.python else _CHECKOUT_PYTHON
    if shutil.which(python) is None:
        raise UserError(
            f"verl's environment has no interpreter at {python}. In a checkout, run "
            "`uv sync --frozen --project environments/verl --extra gpu`, or set verl.python."
        )
    return python


def check_verl(config: Config) -> None:
    """verl would pass over the settings refused here in silence."""
    grpo = config.grpo
    if ranks.world_size() > 1:
        raise UserError("verl starts its own workers: run grpo.backend=verl without torchrun")
    if grpo.schedule not in SCHEDULES:
        raise UserError(f"verl has no {grpo.schedule} schedule: set grpo.schedule to constant or cosine")
    if grpo.freeze_vision:
        raise UserError("verl always trains the vision tower: set grpo.freeze_vision=false")
    if grpo.optimizer != "adamw" or grpo.vision_learning_rate:
        raise UserError("verl uses AdamW at one rate: unset grpo.optimizer and grpo.vision_learning_rate")
    if config.prompts.pointers:
        raise UserError("verl cannot place tokens at their boxes: set prompts.pointers=false")
    if set(grpo.task_weights.values()) - {1.0}:
        raise UserError("verl weighs all tasks alike: leave grpo.task_weights at 1, and mix with mine.shares")
    verl_python(config.verl)


def train_verl(config: Config, job: TrainingJob) -> Path:
    """Train on all of this node's GPUs, and return the model's folder."""
    python = verl_python(config.verl)
    gpus = torch.cuda.device_count()
    if gpus == 0:
        raise UserError("verl cannot train without a GPU. grpo.backend=trl can.")
    overrides = prepare(config, job.model, job.samples, gpus, job.out)
    relay = Relay(job.out, config.reward, config.grpo.no_signal_patience, job.tracker)
    follow([str(python), "-P", "-m", "verl.trainer.main_ppo", *overrides], relay)
    return convert_checkpoint(python, job.model, job.out, job.prompts)


def prepare(config: Config, model: ModelConfig, samples: Sequence[Sample], gpus: int, out: Path) -> list[str]:
    """Write the data under `out`, and return the overrides with which verl trains on it."""
    checkpoint, weights = read_checkpoint(model), _weights_folder(model)
    family = FAMILIES.get(AutoConfig.from_pretrained(weights).model_type)
    if checkpoint.adapters or not (family and family.trains_on_verl):
        raise UserError(f"verl trains whole Qwen2.5-VL models only. Use grpo.backend=trl for {model.name}.")
    encoder = Encoder(AutoProcessor.from_pretrained(weights), checkpoint.view)
    rows = write_rows(samples, encoder, checkpoint.view, out / "data")
    return verl_overrides(config, weights, rows, gpus, out.resolve())


def follow(command: Sequence[str], relay: Relay) -> None:
    """Run verl to its end. It cannot save on request, so a stop loses the steps since its last save."""
    environment = os.environ | {"VERL_FILE_LOGGER_PATH": str(relay.log_file.resolve())}
    if environment.get("CUDA_VISIBLE_DEVICES"):
        # SLURM sets this for every make of GPU, and verl's workers refuse to start with both.
        environment.pop("ROCR_VISIBLE_DEVICES", None)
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


def convert_checkpoint(python: Path, model: ModelConfig, out: Path, prompts: PromptConfig | None) -> Path:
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
        write_manifest(draft, read_checkpoint(model).view, prompts)
    shutil.rmtree(merged)
    return out / "model"


def _weights_folder(model: ModelConfig) -> Path:
    weights = read_checkpoint(model).weights
    return Path(weights).resolve() if Path(weights).is_dir() else Path(snapshot_download(weights))
