"""The `grpo` stage: rollouts and log-probabilities on trees, and the loss from TRL."""

import random
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import pad
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from ...rewards.compound import reward
from ...runtime import ranks
from ...runtime.errors import UserError
from ...tasks.prompts import Task
from ...tasks.samples import Sample
from ...vlm.backbone import Backbone
from ...vlm.encoding import Prefix
from ...vlm.interface import GREEDY, Sampling
from ...vlm.scoring import padded
from ..config.run import Config
from ..config.trainers import GrpoConfig
from ..sources import Sources
from ..trainers.base import TreeTrainer, loaded_for_training
from ..trainers.batches import MicroBatch, WeightedAnswer, check_lengths, micro_batches
from ..trainers.distributed import whole_weights
from ..trainers.grading import GradedGroup, SignalWatch
from ..trainers.job import INCIDENTAL, TrainingJob
from ..trainers.rollouts import RolloutGroup, shared_rollouts, vllm_rollouts
from ..verl.train import check_verl, train_verl
from .mine import read_hard_ids
from .stage import Settings, Stage, StageContext, section

Reward = Callable[[Sample, str], Mapping[str, float]]
"""The named parts of a completion's reward, with their weighted sum as "total"."""

# TRL sizes vLLM's batch from `steps_per_generation`, so it is set to the rollouts of a typical diagram.
_PROMPTS_IN_A_DIAGRAM = 16


def run(context: StageContext) -> None:
    config = context.config
    job = TrainingJob.of(context)
    hard = read_hard_ids(context.inputs["mine"])
    job = replace(job, samples=[sample for sample in job.samples if sample.id in hard])
    if config.grpo.backend == "verl":
        train_verl(config, job)
    else:
        train_grpo(config.grpo, job, partial(reward, weights=config.reward))


def settings(config: Config, _: Sources) -> Settings:
    shaping = section(config, "grpo", *INCIDENTAL) | section(config, "reward")
    if config.grpo.backend == "verl":
        shaping["verl"] = {"batch_size": config.verl.batch_size, "overrides": config.verl.overrides}
    return shaping


def check(config: Config, _: Sources) -> None:
    if config.prompts.pointers and (config.grpo.backend == "verl" or config.grpo.rollouts == "vllm"):
        raise UserError(
            "verl and vLLM cannot give tokens the positions that prompts.pointers needs: "
            "set grpo.backend=trl and grpo.rollouts=shared, or prompts.pointers=false"
        )
    if config.grpo.backend == "verl":
        check_verl(config)
    elif config.grpo.rollouts == "vllm" and find_spec("vllm") is None:
        raise UserError('grpo.rollouts=vllm needs vLLM: install "trl[vllm]", or leave rollouts at shared.')


def train_grpo(config: GrpoConfig, job: TrainingJob, reward: Reward) -> Path:
    """Returns the model's folder."""
    with loaded_for_training(config, job, GRPOConfig, **grpo_arguments(config)) as (backbone, args):
        check_lengths(backbone, job.samples, config.max_new_tokens)
        return TreeGrpoTrainer(backbone, args, config, job, reward).fit_and_save()


def grpo_arguments(config: GrpoConfig) -> dict[str, Any]:
    return {
        "num_generations": config.group_size,
        "steps_per_generation": config.group_size * _PROMPTS_IN_A_DIAGRAM,
        # bnpo is dapo with a denominator that depends on how the step is split.
        "loss_type": "dapo" if config.loss_type == "bnpo" else config.loss_type,
        "beta": config.kl_weight,
        "epsilon": config.clip,
        "temperature": config.temperature,
        "top_p": 1.0,
        "top_k": 0,
        "min_p": None,
        "repetition_penalty": 1.0,
        "max_completion_length": config.max_new_tokens,
        "disable_dropout": True,
        "use_vllm": config.rollouts == "vllm",
        "vllm_mode": config.vllm_mode,
        "vllm_importance_sampling_correction": True,
    }


class TreeGrpoTrainer(TreeTrainer, GRPOTrainer):
    """Each step samples from the current weights and updates them once."""

    args: Any
    config: GrpoConfig
    measure_name = "reward"

    def __init__(
        self,
        backbone: Backbone,
        args: Any,
        config: GrpoConfig,
        job: TrainingJob,
        reward: Reward,
    ) -> None:
        args.generation_kwargs = (
            {"logit_bias": dict.fromkeys(backbone.placeholders, -100)} if args.use_vllm else None
        )
        # Only `plan` calls the reward, because TRL's own scoring needs equal batches on all ranks.
        super().__init__(backbone, args, config, job, reward_funcs=reward)
        self._reward = reward
        self._watch = SignalWatch(config.no_signal_patience)

    def plan(self, trees: dict[int, list[Sample]]) -> list[MicroBatch]:
        prefixes = list(map(self.prefix, trees.values()))
        examples: dict[str, dict[str, object]] = {}
        graded = [
            [answer for group in groups for answer in self._grade(group, examples)]
            for groups in self._roll_out(trees, prefixes)
        ]
        every = [answer for answers in graded for answer in answers]
        if self.config.skip_no_signal and self.beta == 0:
            graded = [[answer for answer in answers if answer.weight] for answers in graded]
        # Skipped rollouts stay in these denominators, so skipping changes no gradient.
        tokens = sum(len(answer.branch.answer) for answer in every)
        counts = ranks.gather((len(every), tokens, sum(answer.weight != 0 for answer in every)))
        self._rollouts, self._tokens, with_signal = map(sum, zip(*counts, strict=True))
        step = self.state.global_step + 1
        self._watch.note(step, with_signal > 0)
        if step % self.config.log_steps == 0:
            self.job.tracker.table("completions", list(examples.values()))
            if pictures := [tree[0].picture for tree in trees.values() if tree[0].picture]:
                self.job.tracker.diagram("diagram", pictures[-1].load)
        return micro_batches(self.backbone, prefixes, graded)

    def measure(self, trees: list[list[Sample]]) -> list[tuple[Task, float]]:
        """Of the likeliest answer, which users get. The sampled ones would improve just by varying less."""
        prefixes = list(map(self.prefix, trees))
        rollouts = shared_rollouts(self.backbone, self.config, trees, prefixes, GREEDY, [0] * len(trees))
        text = self.backbone.encoder.answer_text
        return [
            (group.sample.task, self._reward(group.sample, text(group.answers[0]))["total"])
            for groups in rollouts
            for group in groups
        ]

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        batch: MicroBatch = inputs["batch"]
        rows = inputs["rows"]
        device = self.args.device

        def filled(tensor: torch.Tensor) -> torch.Tensor:
            """TRL gathers per-row statistics, so every rank needs the same number of rows."""
            return pad(tensor, (0, 0, 0, rows - len(tensor)))

        scores = self.score(model, batch, temperature=self.temperature, entropy=True)
        assert scores.entropy is not None
        self._scored = filled(scores.log_probs), filled(scores.entropy), None
        mask = filled(scores.mask * (not batch.idle))
        loss_inputs = {
            **dict.fromkeys(("prompt_ids", "prompt_mask"), mask[:, :0]),
            **dict.fromkeys(("completion_ids", "completion_mask"), mask),
            "advantages": filled(padded([[item.weight] for item in batch.answers], device)),
            # dapo's denominator, which TRL spreads over `steps_per_generation`.
            "num_items_in_batch": torch.tensor(self._tokens * self.args.steps_per_generation, device=device),
        }
        if self.use_vllm:
            sampled = [item.sampled_log_probs or [0.0] for item in batch.answers]
            loss_inputs["sampling_per_token_logps"] = filled(padded(sampled, device))
        if self.ref_model is not None:
            with torch.no_grad():
                reference = self.score(self.ref_model, batch, temperature=self.temperature)
            loss_inputs["ref_per_token_logps"] = filled(reference.log_probs)
        loss = self._compute_loss(model, loss_inputs)
        # The other types take a mean over this pass's rows, which must become one over the whole step.
        return loss if self.loss_type == "dapo" else loss * rows * self.args.world_size / self._rollouts

    def _get_per_token_logps_and_entropies(self, *args: Any, **kwargs: Any) -> Any:
        return self._scored

    def _roll_out(self, trees: dict[int, list[Sample]], prefixes: list[Prefix]) -> list[list[RolloutGroup]]:
        config = self.config
        samples = list(trees.values())
        if self.use_vllm:
            return vllm_rollouts(self, samples, prefixes)
        # Seeded by the step and the tree alone, so neither a resume nor the number of ranks matters.
        seeds = [random.Random(f"{config.seed}/{self.state.global_step}/{i}").getrandbits(63) for i in trees]
        sampling = Sampling(config.temperature, count=config.group_size)
        with whole_weights(self):
            self.backbone.model.eval()
            return shared_rollouts(self.backbone, config, samples, prefixes, sampling, seeds)

    def _grade(self, group: RolloutGroup, examples: dict[str, dict[str, object]]) -> list[WeightedAnswer]:
        """The group's answers, weighted by their advantages. Its best one becomes its task's example."""
        sample = group.sample
        texts = [self.backbone.encoder.answer_text(answer) for answer in group.answers]
        rewards = {text: self._reward(sample, text) for text in set(texts)}
        graded = GradedGroup(sample, texts, [rewards[text] for text in texts])
        for name, values in graded.observations().items():
            self.observe(name, values)
        self.observe("completion_tokens", map(len, group.answers))
        examples[sample.task] = graded.example(self.state.global_step + 1)
        totals = torch.tensor(graded.totals)
        # The mean of equal numbers can differ from them by rounding, which the division would blow up.
        advantages = (totals - totals.mean()) / (totals.std() + 1e-4) * (not graded.no_signal)
        weights = (advantages * self.task_weight(sample.task)).tolist()
        return [
            WeightedAnswer(sample.task, group.branch._replace(answer=answer), weight, log_probs)
            for answer, weight, log_probs in zip(group.answers, weights, group.log_probs, strict=True)
        ]


STAGE = Stage(
    run,
    settings,
    needs=lambda _: ["samples", "base", "mine"],
    uses=lambda _: ["sft"],
    check=check,
    ranked=lambda config: config.grpo.backend != "verl",  # verl spreads itself over the node's GPUs.
)
