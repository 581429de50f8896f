"""Runs in verl's environment: does what verl does with our files, as far as a CPU allows."""

import asyncio
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
import torch.distributed as dist
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from tensordict import NonTensorStack, TensorDict
from torch.distributed.fsdp import fully_shard
from transformers import AutoModelForImageTextToText
from verl import DataProto
from verl.experimental.agent_loop.agent_loop import AgentLoopWorker
from verl.models.transformers.monkey_patch import apply_monkey_patch
from verl.single_controller.base.worker import Worker
from verl.trainer.ppo.reward import load_reward_manager
from verl.trainer.ppo.utils import create_rl_dataset, need_critic, need_reference_policy
from verl.trainer.ppo.v1.trainer_base import PPOTrainer
from verl.utils.checkpoint.fsdp_checkpoint_manager import FSDPCheckpointManager
from verl.utils.config import omega_conf_to_dataclass, validate_config
from verl.utils.tensordict_utils import assign_non_tensor, nested_tensor_from_tensor_list
from verl.utils.tokenizer.continuous_token_wiring import create_continuous_token_builder
from verl.utils.tracking import Tracking
from verl.workers.engine.fsdp.transformer_impl import FSDPEngineWithLMHead
from verl.workers.rollout.replica import TokenOutput


async def read_rows(config, model, completions):
    """For each row, its prompt's tokens and the reward of each of its completions."""
    dataset = create_rl_dataset(config.data.train_files, config.data, model.tokenizer, model.processor)
    builder = create_continuous_token_builder(
        model.tokenizer, hf_model_type=model.hf_config.model_type, processor=model.processor
    )
    manager, found = load_reward_manager(config, model.tokenizer), {}
    for row in (dataset[index] for index in range(len(dataset))):
        images, _, _ = await dataset.process_multi_modal_info(row["raw_prompt"], 14, config.data)
        name, rewards = row["extra_info"]["id"], []
        for text in completions[name]:
            ids = torch.tensor([[*model.tokenizer.encode(text), model.tokenizer.eos_token_id]])
            fields = {key: [row[key]] for key in ("data_source", "reward_model", "extra_info")}
            rollout = DataProto.from_dict({"responses": ids, "attention_mask": torch.ones_like(ids)}, fields)
            rewards.append((await manager.run_single(rollout))["reward_score"])
        tokens = builder.build_initial_tokens(row["raw_prompt"], images=images)
        found[name] = {"tokens": tokens, "rewards": rewards, "truth": row["reward_model"]["ground_truth"]}
    return found


class OneAnswer:
    """Stands in for vLLM."""

    def __init__(self, tokens):
        self._tokens = tokens

    async def generate(self, **_):
        return TokenOutput(token_ids=self._tokens)


class RolloutWorker(AgentLoopWorker):
    """Returns what verl's own worker would put in its queue, which needs Ray."""

    async def _agent_loop_postprocess(self, output, validate, **_):
        tokens = torch.tensor([output.prompt_ids + output.response_ids])
        pictures = self._compute_multi_modal_inputs(output, tokens[0])
        positions = self._compute_position_ids(tokens, torch.ones_like(tokens), pictures)
        return {"input_ids": tokens[0], "position_ids": positions[0], "multi_modal_inputs": pictures}


async def roll_out(config, model):
    dataset = create_rl_dataset(config.data.train_files, config.data, model.tokenizer, model.processor)
    worker = RolloutWorker(config, OneAnswer([*model.tokenizer.encode("1"), model.tokenizer.eos_token_id]))
    trajectory = {"step": 1, "sample_index": 0, "rollout_n": 0, "validate": False}
    agent = config.actor_rollout_ref.rollout.agent.default_agent_loop
    rollouts = {}
    for row in (dataset[index] for index in range(len(dataset))):
        rollout = await worker._run_agent_loop({}, trajectory, agent_name=agent, trace=False, **row)
        rollouts[row["extra_info"]["id"]] = rollout
    return rollouts


def log_probs_of(network, rollouts):
    """Of each rollout's answer, from one forward and backward pass of verl's actor."""
    fields = {
        name: nested_tensor_from_tensor_list([rollout[name] for rollout in rollouts])
        for name in ("input_ids", "position_ids")
    }
    fields["multi_modal_inputs"] = NonTensorStack(*(rollout["multi_modal_inputs"] for rollout in rollouts))
    batch = TensorDict(fields, batch_size=[len(rollouts)])
    assign_non_tensor(batch, use_remove_padding=False, temperature=1.0)
    engine = SimpleNamespace(pad_to_length=False)
    inputs, arguments = FSDPEngineWithLMHead.prepare_model_inputs(engine, batch)
    output = network(**inputs, use_cache=False)
    scores = FSDPEngineWithLMHead.prepare_model_outputs(engine, output, arguments, batch, None)["log_probs"]
    answers = torch.stack([row[-3:-1].sum() for row in scores.unbind()])
    answers.sum().backward()
    return answers.tolist()


def error_without_a_picture(network):
    tokens = torch.arange(4)
    try:
        log_probs_of(
            network, [{"input_ids": tokens, "position_ids": tokens.repeat(4, 1), "multi_modal_inputs": {}}]
        )
    except AttributeError as error:
        return str(error)


def score_together_and_alone(config, model):
    rollouts = asyncio.run(roll_out(config, model))
    network = AutoModelForImageTextToText.from_pretrained(model.local_path, config=model.hf_config)
    apply_monkey_patch(network, use_remove_padding=False)
    together = log_probs_of(network, list(rollouts.values()))
    alone = [log_probs_of(network, [rollout])[0] for rollout in rollouts.values()]
    return {
        "together": dict(zip(rollouts, together, strict=True)),
        "alone": dict(zip(rollouts, alone, strict=True)),
        "error_without_a_picture": error_without_a_picture(network),
    }


def log_a_step(config, rows, completions):
    names, outputs = zip(*((name, text) for name in rows for text in completions[name]), strict=True)
    truths, scores = (
        [rows[name]["truth"] for name in names],
        [r for row in rows.values() for r in row["rewards"]],
    )
    PPOTrainer._write_generations(names, outputs, truths, scores, {}, config.trainer.rollout_data_dir, 1)
    Tracking("test", "test", list(config.trainer.logger)).log({"actor/pg_loss": 0.25}, step=1)


def save_doubled_weights(config, model):
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    network = AutoModelForImageTextToText.from_pretrained(model.local_path, config=model.hf_config)
    for parameter in network.parameters():
        parameter.data *= 2
    fully_shard(network, mesh=dist.init_device_mesh("cpu", (1,), mesh_dim_names=("fsdp",)))
    manager = FSDPCheckpointManager(
        network,
        processing_class=model.processor,
        checkpoint_config=OmegaConf.create({"save_contents": ["model"]}),
    )
    folder = Path(config.trainer.default_local_dir)
    manager.save_checkpoint(str(folder / "global_step_1" / "actor"), global_step=1)
    (folder / "latest_checkpointed_iteration.txt").write_text("1")
    dist.destroy_process_group()


def main(folder, *overrides):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    Worker._setup_env_cuda_visible_devices(None)
    with initialize_config_module("verl.trainer.config", version_base=None):
        config = compose("ppo_trainer", overrides)
    validate_config(config, need_reference_policy(config), need_critic(config))
    omega_conf_to_dataclass(config.actor_rollout_ref.rollout)
    model = omega_conf_to_dataclass(config.actor_rollout_ref.model)
    completions = json.loads(Path(folder, "completions.json").read_bytes())
    rows = asyncio.run(read_rows(config, model, completions))
    log_a_step(config, rows, completions)
    save_doubled_weights(config, model)
    found = {"rows": rows, "max_prompt_length": config.data.max_prompt_length}
    found["log_probs"] = score_together_and_alone(config, model)
    found["ray"] = OmegaConf.to_container(config.ray_kwargs.ray_init)
    found["stores"] = config.transfer_queue.backend.SimpleStorage.num_data_storage_units
    Path(folder, "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
