# @package _global_
# The paper's model and phases. It gives no hyperparameters, so these are ours.
defaults:
  - override /data: real
  - override /model: qwen3b
  - override /resources: paper
  - override /deepspeed: zero3

run: {dir: runs/paper}
data: {synthetic: 1000}
detector: {image_size: 640, epochs: 100, batch_size: 16}
sft: {learning_rate: 1.0e-5, epochs: 3, accumulation: 2, gradient_checkpointing: true}
mine: {max_samples: 6000}
grpo: {learning_rate: 1.0e-6, epochs: 2, accumulation: 2, gradient_checkpointing: true}
lora: {learning_rate: 1.0e-4, epochs: 1, accumulation: 4, gradient_checkpointing: true}
eval: {boxes: detected}
