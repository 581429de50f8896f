"""GRPO with the compound rewards: rollouts and log-probabilities on trees, and the loss from TRL."""

from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import pad
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from ..conf.cluster import CheckpointConfig, DeepSpeedConfig
from ..runtime import ranks
from ..runtime.errors import UserError
from ..runtime.tracking import Tracker
from ..tasks.samples import Sample
from ..vlm.backbone import Backbone
from ..vlm.config import ModelConfig
from ..vlm.scoring import Branch, padded
from .config import GrpoConfig
from .forest import check_lengths
from .grading import GradedGroup, SignalWatch
from .rollouts import Group, shared_rollouts, vllm_rollouts
from .trainer import Item, Pass, TreeTrainer, preparing

Reward = Callable[[Sample, str], Mapping[str, float]]
"""The named parts of a completion's reward, with their weighted sum as "total"."""

# TRL sizes vLLM's batch from `steps_per_generation`, so it is set to the rollouts of a typical diagram.
_PROMPTS_IN_A_DIAGRAM = 16


def train_grpo(
    config: GrpoConfig,
    model: ModelConfig,
    samples: Sequence[Sample],
    reward: Reward,
    out: Path,
    tracker: Tracker,
    deepspeed: DeepSpeedConfig | None = None,
    checkpoint: CheckpointConfig | None = None,
) -> Path:
    """Train, resuming from out/checkpoints, and return the model folder out/model."""
    if config.rollouts == "vllm" and find_spec("vllm") is None:
        raise UserError('grpo.rollouts=vllm needs vLLM: install "trl[vllm]", or leave rollouts at shared.')
    with preparing(config, model, out, deepspeed, GRPOConfig, **grpo_arguments(config)) as (
        backbone,
        args,
    ):
        check_lengths(backbone, samples, config.max_new_tokens)
        trainer = TreeGrpoTrainer(backbone, args, config, samples, reward, tracker)
        trainer.fit(checkpoint or CheckpointConfig(), tracker)
        return trainer.save_whole(out / "model")


def grpo_arguments(config: GrpoConfig) -> dict[str, Any]:
    return {
        "num_generations": config.group_size,
        "steps_per_generation": config.group_size * _PROMPTS_IN_A_DIAGRAM,
        # bnpo is dapo with a denominator that depends on how the step is split.
        "loss_type": "dapo" if config.loss_type == "bnpo" else config.loss_type,
        "beta": config.kl_weight,
        "epsilon": config.clip,
        "temperature": config.temperature,
        "top_p": config.top_p,
        "top_k": config.top_k,
        "min_p": None,
        "repetition_penalty": 1.0,
        "max_completion_length": config.max_new_tokens,
        "disable_dropout": True,
        "use_vllm": config.rollouts == "vllm",
        "vllm_mode": config.vllm_mode,
        # The correction compares whole distributions, which a filtered one is not.
        "vllm_importance_sampling_correction": config.top_p == 1 and config.top_k == 0,
    }


class TreeGrpoTrainer(TreeTrainer, GRPOTrainer):
    """Each step samples from the current weights and updates them once."""

    args: Any
    config: GrpoConfig

    def __init__(
        self,
        backbone: Backbone,
        args: Any,
        config: GrpoConfig,
        samples: Sequence[Sample],
        reward: Reward,
        tracker: Tracker,
    ) -> None:
        args.generation_kwargs = (
            {"logit_bias": dict.fromkeys(backbone.placeholders, -100)} if args.use_vllm else None
        )
        # Only `plan` calls the reward, because TRL's own scoring needs equal batches on all ranks.
        super().__init__(backbone, args, config, samples, reward_funcs=reward)
        self._reward, self._tracker = reward, tracker
        self._watch = SignalWatch(config.no_signal_patience)

    def plan(self, trees: dict[int, list[Sample]]) -> list[Pass]:
        roots = {index: self.root(tree) for index, tree in trees.items()}
        rollouts = (vllm_rollouts if self.use_vllm else shared_rollouts)(self, self.config, trees, roots)
        work, items, examples = [], [], {}
        for index, groups in rollouts.items():
            graded = [item for group in groups for item in self._grade(group, examples)]
            items += graded
            if self.config.skip_no_signal and self.beta == 0:
                graded = [item for item in graded if item.weight]
            work += self.split(roots[index], graded)
        # Skipped rollouts stay in these denominators, so skipping changes no gradient.
        tokens = sum(len(item.branch.answer) for item in items)
        counts = ranks.gather((len(items), tokens, sum(item.weight != 0 for item in items)))
        self._rollouts, self._tokens, with_signal = map(sum, zip(*counts, strict=True))
        step = self.state.global_step + 1
        self._watch.note(step, with_signal > 0)
        if step % self.config.log_steps == 0:
            self._tracker.table("completions", list(examples.values()))
            if pictures := [tree[0].picture for tree in trees.values() if tree[0].picture]:
                self._tracker.diagram("diagram", pictures[-1].load)
        return work

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> torch.Tensor:
        one: Pass = inputs["pass"]
        rows, device = inputs["rows"], self.args.device

        def filled(tensor: torch.Tensor) -> torch.Tensor:
            """TRL gathers per-row statistics, so every rank needs the same number of rows."""
            return pad(tensor, (0, 0, 0, rows - len(tensor)))

        scores = self.score(model, one, temperature=self.temperature, entropy=True)
        assert scores.entropy is not None
        self._scored = filled(scores.log_probs), filled(scores.entropy), None
        mask = filled(scores.mask * (not one.idle))
        batch = {
            **dict.fromkeys(("prompt_ids", "prompt_mask"), mask[:, :0]),
            **dict.fromkeys(("completion_ids", "completion_mask"), mask),
            "advantages": filled(padded([[item.weight] for item in one.items], device)),
            # dapo's denominator, which TRL spreads over `steps_per_generation`.
            "num_items_in_batch": torch.tensor(self._tokens * self.args.steps_per_generation, device=device),
        }
        if self.use_vllm:
            sampled = [item.sampled_log_probs or [0.0] for item in one.items]
            batch["sampling_per_token_logps"] = filled(padded(sampled, device))
        if self.ref_model is not None:
            with torch.no_grad():
                reference = self.score(self.ref_model, one, temperature=self.temperature)
            batch["ref_per_token_logps"] = filled(reference.log_probs)
        loss = self._compute_loss(model, batch)
        # The other types take a mean over this pass's rows, which must become one over the whole step.
        return loss if self.loss_type == "dapo" else loss * rows * self.args.world_size / self._rollouts

    def _get_per_token_logps_and_entropies(self, *args: Any, **kwargs: Any) -> Any:
        return self._scored

    def _grade(self, group: Group, examples: dict[str, dict[str, object]]) -> list[Item]:
        """The group's answers, weighted by their advantages. Its best one becomes its task's example."""
        sample = group.sample
        texts = [self.backbone.encoder.answer_text(answer) for answer in group.answers]
        graded = GradedGroup(sample, texts, [self._reward(sample, text) for text in texts])
        for name, values in graded.observations().items():
            self.observe(name, values)
        self.observe("completion_tokens", map(len, group.answers))
        examples[sample.task] = graded.example(self.state.global_step + 1)
        totals = torch.tensor(graded.totals)
        # The mean of equal numbers can differ from them by rounding, which the division would blow up.
        advantages = (totals - totals.mean()) / (totals.std() + 1e-4) * (not graded.no_signal)
        weights = (advantages * self.task_weight(sample.task)).tolist()
        return [
            Item(sample.task, Branch(group.prompt, answer), weight, log_probs)
            for answer, weight, log_probs in zip(group.answers, weights, group.log_probs, strict=True)
        ]
