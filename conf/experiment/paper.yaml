# @package _global_
# The paper's model and phases. It gives no hyperparameters, so these are ours.
defaults:
  - override /data: real
  - override /model: qwen3b
  - override /resources: paper
  - override /deepspeed: zero3

run: {dir: runs/paper}
data: {synthetic: 1000}
detector: {weights: shipped, epochs: 30, batch_size: 16, learning_rate: 8.0e-4}
sft: {learning_rate: 1.0e-5, epochs: 3, accumulation: 2, gradient_checkpointing: true}
mine: {max_samples: 6000}
# A rollout may reason for as long as an answer may when the model is used.
grpo: {learning_rate: 1.0e-6, epochs: 2, accumulation: 2, gradient_checkpointing: true, max_new_tokens: 1024}
# The workflow takes its boxes from the detector, so it asks the model only these two tasks.
lora: {learning_rate: 1.0e-4, epochs: 1, accumulation: 4, gradient_checkpointing: true, tasks: [connection, qa]}
# LoRA runs on one GPU, where there is nothing to shard over.
deepspeed: {lora: false}
eval: {boxes: detected}
