# @package _global_
# A small Qwen2.5-VL learns to follow wires that bend and branch, on a CPU. Nothing is downloaded.
run: {dir: runs/desktop}
stages: [sft, mine, grpo, lora, eval]
data:
  synthetic: 10000
  synthetic_val: 300
  per_diagram: {listing: 0, localization: 0}
synth: {style: free, questions: 0}
prompts: {pointers: true, graph: false, reason: false}
model: {dtype: auto, max_pixels: 117600}  # 150 image tokens, which leaves room for real diagrams later.
small:
  made_to_see: true
  primer: 2000
  hidden_size: 96
  layers: 4
  heads: 3
  vision_hidden_size: 48
  vision_layers: 2
  vocabulary: 300
sft: {optimizer: muon, learning_rate: 3.0e-3, schedule: linear, epochs: 2, diagrams_per_device: 8, log_steps: 20}
mine: {diagrams: 1500, attempts: 4, shares: {listing: 0, localization: 0, connection: 1, qa: 0}}
grpo: {optimizer: muon, learning_rate: 3.0e-4, schedule: linear, diagrams_per_device: 16, max_new_tokens: 12, log_steps: 5}
lora: {learning_rate: 1.0e-3, max_steps: 100, diagrams_per_device: 8, rank: 8, alpha: 16, log_steps: 10}
