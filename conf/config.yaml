# diagramnet_defaults holds the dataclasses' defaults (training/settings.py). Later entries override earlier ones.
defaults:
  - diagramnet_defaults
  - _self_
  - stage: [sft, mine, grpo, lora]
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
