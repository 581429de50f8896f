# @package _global_
# A small Qwen2.5-VL confirms or corrects the tracer's wires on real diagrams, on a CPU.
defaults:
  - override /data: real

run: {dir: runs/corrector}
stages: [sft, eval]
data:
  synthetic: 0
  per_diagram: {listing: 0, localization: 0, qa: 0}
prompts: {pointers: true, candidates: true}
model: {dtype: auto}
small: {made_to_see: true, hidden_size: 96, layers: 3, heads: 3, vision_hidden_size: 48, vision_layers: 1, vocabulary: 300}
sft: {optimizer: muon, learning_rate: 3.0e-3, epochs: 1, diagrams_per_device: 4, log_steps: 10}
