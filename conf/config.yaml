# diagramnet_defaults holds the dataclasses' defaults (training/config/run.py). Later entries override earlier ones.
defaults:
  - diagramnet_defaults
  - _self_
  - data: synthetic
  - model: small
  - reward: default
  - resources: cpu
  - launcher: local
  - deepspeed: none
  - tracking: offline
  - experiment: null

data:
  per_diagram: {listing: null, localization: null, connection: null, qa: null}
synth:
  questions: 2
small:
  seed: ${seed}
detector:
  seed: ${seed}
tracer:
  seed: ${seed}
sft:
  task_weights: {listing: 1.0, localization: 1.0, connection: 1.0, qa: 1.0}
  seed: ${seed}
mine:
  seed: ${seed}
grpo:
  task_weights: {listing: 1.0, localization: 1.0, connection: 1.0, qa: 1.0}
  seed: ${seed}
lora:
  seed: ${seed}
