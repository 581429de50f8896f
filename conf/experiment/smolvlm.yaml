# @package _global_
# SmolVLM-256M on a CPU: a frozen vision tower whose features are cached, and a subset for mining and GRPO.
# Sized from step times to about two hours on 2 cores with native bf16.
defaults:
  - override /model: smolvlm

run: {dir: runs/smolvlm}
stages: [sft, mine, grpo, lora, eval]
data:
  synthetic: 60
  per_diagram: {listing: 1, localization: 1, qa: 1}
prompts: {reason: false}
sft: {learning_rate: 5.0e-5, epochs: 2, freeze_vision: true, task_weights: {listing: 0.5, localization: 0.5}}
mine: {diagrams: 100, max_samples: 400, shares: {listing: 0, localization: 0, connection: 0.9, qa: 0.1}}
grpo: {learning_rate: 3.0e-6, epochs: 1, freeze_vision: true, max_new_tokens: 16}
lora: {max_steps: 100, tasks: [connection, qa]}
