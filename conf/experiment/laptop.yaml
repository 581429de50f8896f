# @package _global_
# A small Qwen2.5-VL learns from synthetic diagrams on a CPU. Nothing is downloaded.
run: {dir: runs/laptop}
data:
  synthetic: 400
  per_diagram: {listing: 1, localization: 1, qa: 1}
synth: {style: simple, languages: [en]}
prompts: {graph: false, reason: false}
detector: {image_size: 160, epochs: 3, plain_epochs: 1}
sft: {learning_rate: 2.0e-3, epochs: 3}
mine: {diagrams: 60, max_samples: 200}
grpo: {learning_rate: 5.0e-5, max_new_tokens: 24}
lora: {learning_rate: 5.0e-4, max_steps: 50, rank: 8, alpha: 16}
