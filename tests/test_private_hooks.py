"""Every private part of a library that we call or override. After an upgrade, this says which has moved."""

import inspect
import pkgutil
import re

import pytest

TRAINER = "transformers:Trainer"
GRPO = "trl.trainer.grpo_trainer:GRPOTrainer"
ZERO = "deepspeed.runtime.zero"

# A hook's owner and name, and what we need it for.
HOOKS = {
    (TRAINER, "_save"): "saving a sharded Qwen2.5-VL under names that load",
    (TRAINER, "_save_checkpoint"): "publishing a checkpoint only once it is whole",
    (TRAINER, "_get_output_dir"): "writing it to a hidden folder first",
    (TRAINER, "_load_from_checkpoint"): "resuming weights whose names on disk differ",
    (TRAINER, "_get_train_sampler"): "undoing GRPO's repetition of each prompt",
    (TRAINER, "_prepare_inputs"): "undoing GRPO's own generation",
    (TRAINER, "loss_is_scaled_for_ga"): "scaling the loss over a whole step ourselves",
    ("transformers:core_model_loading", "_weight_conversions"): "saving a sharded Qwen2.5-VL",
    ("transformers.integrations:deepspeed", "unset_hf_deepspeed_config"): "loading whole models after ZeRO-3",
    ("trl.trainer.sft_trainer:SFTTrainer", "_metrics"): "logging our metrics beside TRL's",
    (GRPO, "_metrics"): "the same",
    (GRPO, "_send_telemetry"): "keeping TRL off the network",
    (GRPO, "_compute_loss"): "TRL's own GRPO loss",
    (GRPO, "_get_per_token_logps_and_entropies"): "giving that loss a tree's log-probabilities",
    (GRPO, "_generate_single_turn"): "vLLM rollouts",
    (GRPO, "vllm_generation"): "putting vLLM to sleep",
    ("trl.models:utils", "unwrap_model_for_generation"): "gathering ZeRO-3's shards for rollouts",
    ("accelerate.state:AcceleratorState", "_reset_state"): "several trainers in one process",
    ("accelerate.state:GradientState", "_reset_state"): "the same",
    ("accelerate.state:GradientState", "_set_sync_gradients"): "one update after a varying number of passes",
    (f"{ZERO}.stage3:DeepSpeedZeroOptimizer_Stage3", "parameter_offload"): "rollouts without collectives",
    (f"{ZERO}.parameter_offload:DeepSpeedZeRoOffload", "fwd_pre_hook"): "the same",
    (f"{ZERO}:parameter_offload", "FWD_MODULE_STACK"): "freeing a model after gradient checkpointing",
    ("deepspeed:ops", "__compatible_ops__"): "skipping a long compilation on CPUs",
    ("torch.nn:Module", "_forward_pre_hooks"): "putting DeepSpeed's hook back after rollouts",
    ("torch:cpu", "_is_avx512_bf16_supported"): "choosing bf16 on a CPU",
    ("submitit:SlurmExecutor", "_make_submission_file_text"): "sbatch scripts that people can read",
    ("hydra._internal.core_plugins.basic_sweeper:BasicSweeper", "split_arguments"): "--multirun",
}


@pytest.mark.parametrize(("owner", "name"), HOOKS)
def test_a_private_hook_is_where_we_expect_it(owner, name):
    found = pkgutil.resolve_name(owner)
    is_there = hasattr(found, name) or re.search(rf"\b{name}\b", inspect.getsource(found))
    assert is_there, f"{owner} no longer has {name}, which we use for {HOOKS[owner, name]}"


def test_every_private_override_is_listed():
    from diagramnet.training.stages.grpo import TreeGrpoTrainer
    from diagramnet.training.stages.sft import TreeSftTrainer

    for trainer in (TreeSftTrainer, TreeGrpoTrainer):
        ours = [base for base in trainer.__mro__ if base.__module__.startswith("diagramnet")]
        theirs = {name for base in trainer.__mro__ if base not in ours for name in vars(base)}
        overridden = {name for base in ours for name in vars(base) if re.match("_[a-z]", name)} & theirs
        assert overridden
        assert overridden <= {name for _, name in HOOKS}
