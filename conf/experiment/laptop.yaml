# @package _global_
# A small Qwen2.5-VL learns from random weights to read arrows, on a CPU. Nothing is downloaded.
run: {dir: runs/laptop}
stages: [sft, mine, grpo, lora, eval]
data:
  synthetic: 3000
  synthetic_val: 300
  per_diagram: {listing: 0, localization: 0}
synth: {style: scattered, languages: [en], questions: 2}
prompts: {pointers: true, graph: false, reason: false}
model: {dtype: auto}
small: {made_to_see: true, hidden_size: 96, layers: 3, heads: 3, vision_hidden_size: 48, vision_layers: 1, vocabulary: 400}
# SFT would solve this data. It stops short, so that GRPO has something to learn.
sft:
  optimizer: muon
  learning_rate: 3.0e-3
  schedule: constant
  epochs: 3
  task_weights: {qa: 3}
  diagrams_per_device: 8
  validations: 45
  stop_at_loss: 0.23
  log_steps: 10
mine: {diagrams: 2000, attempts: 4, shares: {listing: 0, localization: 0, connection: 0.8, qa: 0.2}}
grpo: {optimizer: muon, learning_rate: 1.0e-3, schedule: linear, diagrams_per_device: 16, max_new_tokens: 10, log_steps: 5}
lora: {optimizer: muon, learning_rate: 5.0e-3, schedule: linear, max_steps: 250, diagrams_per_device: 8, log_steps: 10}
