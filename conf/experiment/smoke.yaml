# @package _global_
# Every stage, as briefly as it can run. The scores mean nothing.
run: {dir: runs/smoke}
data:
  synthetic: 4
  synthetic_val: 2
  per_diagram: {listing: 1, localization: 1, connection: 4, qa: 1}
synth: {style: simple, languages: [en]}
prompts: {graph: false, reason: false}
model: {max_pixels: 12544}
small: {hidden_size: 64, layers: 1, heads: 2, vision_hidden_size: 32, vision_layers: 1}
detector: {image_size: 64, epochs: 1, batch_size: 4, plain_epochs: 0}
tracer: {epochs: 1}
sft: {learning_rate: 1.0e-2, max_steps: 24}
mine: {attempts: 4, max_samples: 16}
grpo: {learning_rate: 1.0e-4, max_steps: 2, group_size: 4, max_new_tokens: 8}
lora: {max_steps: 2, rank: 2, alpha: 4}
