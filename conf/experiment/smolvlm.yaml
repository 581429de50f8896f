# @package _global_
# SmolVLM-256M on a CPU: a frozen vision tower whose features are cached, and a subset for mining and GRPO.
defaults:
  - override /model: smolvlm

run: {dir: runs/smolvlm}
stages: [sft, mine, grpo, lora, eval]
model: {store_features: true}
data:
  synthetic: 60
  per_diagram: {listing: 1, localization: 1, qa: 1}
# Without neighbours, this model learns only to answer with the next number.
prompts: {neighbours: true, reason: false}
sft:
  learning_rate: 1.5e-4
  epochs: 1
  accumulation: 2
  freeze_vision: true
  task_weights: {listing: 0.5, localization: 0.5}
# With the length term, a wrong guess earns more than a wrong "no outputs", and GRPO stops saying it.
reward: {connection: {parts: {length: 0}}}
mine: {diagrams: 400, shares: {listing: 0, localization: 0, connection: 0.9, qa: 0.1}}
grpo: {learning_rate: 1.0e-5, schedule: linear, accumulation: 4, freeze_vision: true, max_new_tokens: 16}
lora: {learning_rate: 3.0e-4, accumulation: 2, max_steps: 150, tasks: [connection]}
