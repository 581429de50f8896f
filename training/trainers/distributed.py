"""The training arguments that place a trainer on its ranks, with or without DeepSpeed."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate.state import AcceleratorState, GradientState, PartialState
from transformers.integrations.deepspeed import unset_hf_deepspeed_config
from trl.models.utils import unwrap_model_for_generation

from ...conf.cluster import DeepSpeedConfig
from ...runtime import ranks

_placed_trainers: list[Any] = []


@contextmanager
def placement(config: DeepSpeedConfig, bf16: bool) -> Iterator[dict[str, Any]]:
    """Yield keyword arguments for one trainer's `TrainingArguments`.

    Inside the block, build the arguments first and load the model second: that order is how
    transformers knows to shard it while loading. Models loaded after the block are whole again.
    """
    free_unused_models()
    on_gpu = torch.cuda.is_available()
    arguments: dict[str, Any] = {"bf16": bf16, "use_cpu": not on_gpu}
    environment = dict(os.environ)
    if config.enabled:
        _start_deepspeed(on_gpu)
        arguments = {
            "bf16": bf16 and on_gpu,
            # accelerate takes use_cpu to mean "no DeepSpeed".
            "use_cpu": False,
            "deepspeed": zero_settings(config),
            "accelerator_config": {"use_configured_state": True},
        }
    elif ranks.world_size() > 1:
        ranks.connect()
    try:
        yield arguments
    finally:
        if config.enabled:
            _destroy_engines()
        # These libraries keep their set-up in globals, which would leak into the next stage.
        unset_hf_deepspeed_config()
        AcceleratorState._reset_state(reset_partial_state=True)
        GradientState._reset_state()
        for name in os.environ.keys() - environment.keys():
            if name.startswith("ACCELERATE_") or name == "LOCAL_RANK":
                del os.environ[name]


def release_afterwards(trainer: Any) -> None:
    """Have `placement` destroy this trainer's DeepSpeed engines when its block ends."""
    if trainer.is_deepspeed_enabled:
        _placed_trainers.append(trainer)


def free_unused_models() -> None:
    """A trainer and its model refer to each other, so only the collector frees them."""
    # GRPO's last scores hold the model through torch's graph, so it goes one collection after its trainer.
    while gc.collect():
        pass
    torch.cuda.empty_cache()


def _destroy_engines() -> None:
    """An engine's hooks on the gradients hold it, its model and its optimiser, unseen by the collector."""
    from deepspeed import DeepSpeedEngine
    from deepspeed.runtime.zero.parameter_offload import FWD_MODULE_STACK

    while _placed_trainers:
        trainer = _placed_trainers.pop()
        for model in (trainer.model_wrapped, getattr(trainer, "ref_model", None)):
            if isinstance(model, DeepSpeedEngine):
                model.destroy()
    # Checkpointing breaks off a layer's second forward pass early, which leaves its modules here.
    FWD_MODULE_STACK.clear()


def zero_stage(trainer: Any) -> int:
    """0 without DeepSpeed."""
    return trainer.accelerator.state.deepspeed_plugin.zero_stage if trainer.is_deepspeed_enabled else 0


@contextmanager
def whole_weights(trainer: Any) -> Iterator[None]:
    """Gather ZeRO-3's shards, so that in this block each rank may call the model as often as it likes."""
    with unwrap_model_for_generation(trainer.model_wrapped, trainer.accelerator):
        if zero_stage(trainer) != 3:
            yield
            return
        # TRL lifts all of DeepSpeed's hooks but this one, which talks to the other ranks at every call.
        zero = trainer.model_wrapped.optimizer.parameter_offload
        hook = zero.module._forward_pre_hooks[zero.fwd_pre_hook.id]
        zero.fwd_pre_hook.remove()
        yield
        zero.fwd_pre_hook = zero.module.register_forward_pre_hook(hook)


def zero_settings(config: DeepSpeedConfig) -> dict[str, Any]:
    """DeepSpeed's JSON. transformers fills in each "auto" from the training arguments."""
    zero: dict[str, Any] = {"stage": config.stage, "reduce_bucket_size": "auto"}
    if config.stage == 3:
        zero["stage3_prefetch_bucket_size"] = "auto"
        zero["stage3_param_persistence_threshold"] = "auto"
        zero["stage3_gather_16bit_weights_on_model_save"] = True
    in_host_memory = {"device": "cpu", "pin_memory": torch.cuda.is_available()}
    if config.offload_optimizer:
        zero["offload_optimizer"] = in_host_memory
    if config.offload_parameters:
        zero["offload_param"] = in_host_memory
    return {
        "zero_optimization": zero,
        # Keep torch's AdamW when offloading: DeepSpeed's own needs a compiler on every node.
        "zero_force_ds_cpu_optimizer": False,
        "bf16": {"enabled": "auto"},
        "train_batch_size": "auto",
        "train_micro_batch_size_per_gpu": "auto",
        "gradient_accumulation_steps": "auto",
        "gradient_clipping": "auto",
    }


def _start_deepspeed(on_gpu: bool) -> None:
    if not on_gpu:
        os.environ["DS_ACCELERATOR"] = "cpu"
    os.environ["ACCELERATE_USE_DEEPSPEED"] = "true"
    os.environ.setdefault("LOCAL_RANK", "0")
    import deepspeed.ops

    # Left on, this CPU shortcut compiles for minutes at the first collective.
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False  # pyright: ignore[reportAttributeAccessIssue]
    ranks.connect()
    AcceleratorState._reset_state(reset_partial_state=True)
    PartialState(backend="nccl" if on_gpu else "gloo")
