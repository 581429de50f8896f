# @package launcher
# What each job asks of SLURM. This group is read before the launcher, so that a site's file overrides it.
# cpus and memory_gb are for each rank.
nodes: 1
gpus: 0
cpus: 1
time: "04:00:00"

# null takes the launcher's value.
stages:
  synth: &inherit
    partition: null
    qos: null
    constraint: null
    nodes: null
    gpus: null
    gpu_type: null
    cpus: null
    memory_gb: null
    time: null
  detector: *inherit
  tracer: *inherit
  sft: *inherit
  mine: *inherit
  grpo: *inherit
  lora: *inherit
  eval: *inherit
