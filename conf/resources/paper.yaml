# @package launcher
# SFT on four 48 GB cards, mining and GRPO on four of 80 GB, LoRA on one of 24 GB.
# Sites name their cards differently, so set gpu_type if yours has more than one kind.
defaults:
  - cpu

gpus: 4
cpus: 8
memory_gb: 48
time: "12:00:00"
stages:
  synth: {gpus: 0, cpus: 2, memory_gb: 8, time: "01:00:00"}
  detector: {gpus: 1}
  tracer: {gpus: 1}
  lora: {gpus: 1, nodes: 1}
  eval: {gpus: 1, nodes: 1}
