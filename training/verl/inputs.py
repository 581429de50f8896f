"""What verl is given: samples as a parquet file, and our settings as overrides of `ppo_trainer`."""

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from datasets import Dataset
from PIL import Image

from ...runtime.atomic import replacing
from ...runtime.errors import UserError
from ...runtime.machine import usable_cores
from ...tasks.prompts import Prompt
from ...tasks.samples import Picture, Sample
from ...vlm.encoding import Encoder
from ...vlm.view import View
from ..config.compose import override
from ..config.run import Config

SCHEDULES = {"constant": "constant", "constant_with_warmup": "constant", "cosine": "cosine"}
"""verl's name for each of ours that it has."""
_LOSS_AGGREGATION = {
    "grpo": "seq-mean-token-mean",
    "dapo": "token-mean",
    "bnpo": "token-mean",
    "dr_grpo": "seq-mean-token-sum-norm",
}
# What verl reserves of Ray's cores: its queue's controller and eight stores, and one to start actors on.
_QUEUE_CORES = 10
_CORES_FOR_EACH_GPU = 3


@dataclass(frozen=True)
class Rows:
    path: Path
    count: int
    longest_prompt: int
    """In tokens, with its image."""


def write_rows(samples: Sequence[Sample], encoder: Encoder, view: View, folder: Path) -> Rows:
    """Each picture is stored once, as the model sees it, so that verl's resizing changes nothing."""
    by_picture: dict[Picture | None, list[Sample]] = {}
    for sample in samples:
        by_picture.setdefault(sample.picture, []).append(sample)
    markup = ["<image>", "<video>", "<audio>", *encoder.tokenizer.all_special_tokens]
    rows, longest = [], 0
    for number, (picture, group) in enumerate(by_picture.items()):
        # verl 0.9.1 crashes in a forward pass that holds no picture, so a question without one gets a blank.
        blank = Image.new("RGB", (2 * view.multiple, 2 * view.multiple), "white")
        image = encoder.resize(picture.load() if picture else blank)
        path = folder.resolve() / "images" / f"{number}.png"
        with replacing(path) as draft:
            image.save(draft)
        images = [{"image": str(path), "min_pixels": view.multiple**2, "max_pixels": view.max_pixels}]
        texts = [_as_text(sample.prompt.text, markup) for sample in group]
        prefix = encoder.prefix(image)
        longest = max(
            longest, *(len(encoder.branch(prefix, Prompt("qa", "", text)).prompt) for text in texts)
        )
        for sample, text in zip(group, texts, strict=True):
            rows.append(
                {
                    "data_source": sample.task,
                    "prompt": [{"role": "user", "content": f"<image>{text}"}],
                    "images": images,
                    "reward_model": {"style": "rule", "ground_truth": sample.to_json()},
                    "extra_info": {"index": len(rows), "id": sample.id},
                }
            )
    with replacing(folder / "train.parquet") as draft:
        Dataset.from_list(rows).to_parquet(draft)
    return Rows(folder.resolve() / "train.parquet", len(rows), longest)


def _as_text(text: str, markup: Sequence[str]) -> str:
    """verl has no escape for a name that spells one of its placeholders, so a space breaks it up."""
    return re.sub("|".join(map(re.escape, markup)), lambda match: f"{match[0][0]} {match[0][1:]}", text)


def verl_overrides(config: Config, model: Path, rows: Rows, gpus: int, out: Path) -> list[str]:
    grpo, verl = config.grpo, config.verl
    # verl drops a short batch, and gives every GPU the same number of rollouts.
    batch = min(verl.batch_size, rows.count) // gpus * gpus
    if batch == 0:
        raise UserError(f"verl needs a prompt for each of {gpus} GPUs: raise verl.batch_size, or mine more")
    micro_batch = math.gcd(verl.micro_batch_size, batch * grpo.group_size // gpus)
    steps_per_epoch = rows.count // batch
    steps = grpo.max_steps if grpo.max_steps > 0 else math.ceil(grpo.epochs * steps_per_epoch)
    sections: dict[str, dict[str, object]] = {
        "algorithm": {"adv_estimator": "grpo", "use_kl_in_reward": False},
        "data": {
            "train_files": rows.path,
            # verl insists on a validation file. It never runs: `eval` scores the result.
            "val_files": rows.path,
            "train_batch_size": batch,
            "max_prompt_length": rows.longest_prompt,
            "max_response_length": grpo.max_new_tokens,
            # Its filter drops a row that fails to load, and carries on.
            "filter_overlong_prompts": False,
            "truncation": "error",
            "seed": grpo.seed,
        },
        "actor_rollout_ref.model": {
            "path": model,
            "enable_gradient_checkpointing": grpo.gradient_checkpointing,
            # Packing needs flash-attn, which has to be compiled.
            "use_remove_padding": False,
        },
        "+actor_rollout_ref.model.override_config": {"attn_implementation": "sdpa"},
        "actor_rollout_ref.actor": {
            "ppo_mini_batch_size": batch,
            "ppo_micro_batch_size_per_gpu": micro_batch,
            "loss_agg_mode": _LOSS_AGGREGATION[grpo.loss_type],
            "clip_ratio": grpo.clip,
            "clip_ratio_low": grpo.clip,
            "clip_ratio_high": grpo.clip,
            "use_kl_loss": grpo.kl_weight > 0,
            "kl_loss_coef": grpo.kl_weight,
            "optim.lr": grpo.learning_rate,
            "optim.lr_scheduler_type": SCHEDULES[grpo.schedule],
            "optim.lr_warmup_steps_ratio": grpo.warmup,
            "optim.weight_decay": grpo.weight_decay,
            "optim.clip_grad": grpo.max_grad_norm,
            "fsdp_config.optimizer_offload": config.deepspeed.offload_optimizer,
            "fsdp_config.param_offload": config.deepspeed.offload_parameters,
        },
        "actor_rollout_ref.ref": {"log_prob_micro_batch_size_per_gpu": micro_batch},
        "actor_rollout_ref.rollout": {
            "name": "vllm",
            "n": grpo.group_size,
            "temperature": grpo.temperature,
            "top_p": 1.0,
            "top_k": -1,
            "seed": grpo.seed,
            "tensor_model_parallel_size": 1,
            "max_model_len": rows.longest_prompt + grpo.max_new_tokens,
            "log_prob_micro_batch_size_per_gpu": micro_batch,
        },
        # verl still accepts a top-level custom_reward_function, and ignores it.
        "reward.custom_reward_function": {"path": f"pkg://{__package__}.reward", "name": "compute_score"},
        "+reward.custom_reward_function.reward_kwargs": {"weights": json.dumps(asdict(config.reward))},
        "trainer": {
            "nnodes": 1,
            "n_gpus_per_node": gpus,
            "total_training_steps": steps,
            "total_epochs": math.ceil(steps / steps_per_epoch),
            "val_before_train": False,
            "test_freq": -1,
            "save_freq": verl.save_steps,
            "max_actor_ckpt_to_keep": config.checkpoint.keep,
            "resume_mode": "auto",
            "default_local_dir": out / "checkpoints",
            "rollout_data_dir": out / "rollouts",
            # Not wandb: verl would open a new run after every requeue. We relay its file.
            "logger": ["console", "file"],
        },
        "ray_kwargs.ray_init": {"num_cpus": _ray_cores(gpus)},
        # Without an address, Ray would join the cluster of any other job on this node.
        "+ray_kwargs.ray_init": {"include_dashboard": False, "address": "local"},
        "hydra": {"run.dir": out / "hydra"},
    }
    ours = [_render(f"{name}.{key}", value) for name, keys in sections.items() for key, value in keys.items()]
    return ours + verl.overrides


def _ray_cores(gpus: int) -> int:
    """Ray would take all of the node's cores. Given fewer than verl reserves, it would wait for ever."""
    ours = int(os.environ.get("SLURM_CPUS_PER_TASK") or usable_cores())
    return max(ours, _QUEUE_CORES + _CORES_FOR_EACH_GPU * gpus)


def _render(key: str, value: object) -> str:
    return override(key, value) if isinstance(value, str | Path) else f"{key}={json.dumps(value)}"
