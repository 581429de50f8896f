# @package _global_
# A small Qwen2.5-VL learns from simple synthetic diagrams on a CPU. Nothing is downloaded.
run: {dir: runs/laptop}
data:
  synthetic: 1200
  synthetic_val: 100
  per_diagram: {listing: 1, localization: 2, qa: 1}
synth: {style: simple, languages: [en]}
prompts: {graph: false, reason: false}
detector: {synthetic: 300, image_size: 160, epochs: 8, plain_epochs: 3}
sft: {learning_rate: 1.0e-3, epochs: 5, diagrams_per_device: 4, log_steps: 10}
mine: {diagrams: 300, max_samples: 600}
grpo: {learning_rate: 3.0e-5, diagrams_per_device: 4, epochs: 2, max_new_tokens: 24}
lora: {learning_rate: 1.0e-3, max_steps: 100, diagrams_per_device: 4, rank: 8, alpha: 16, log_steps: 10}
