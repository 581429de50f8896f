# One SLURM job for each stage. null leaves the choice to the cluster.
name: slurm
account: null
setup: []
sbatch: {}
offline: true
warning_seconds: 300
max_requeues: 20

# For every stage that does not set its own. cpus and memory_gb are for each rank.
partition: null
qos: null
constraint: null
nodes: 1
gpus: 0
gpu_type: null
cpus: 1
memory_gb: null
time: "04:00:00"

# null takes the value above.
stages:
  synth: &inherit
    {partition: null, qos: null, constraint: null, nodes: null, gpus: null, gpu_type: null, cpus: null, memory_gb: null, time: null}
  detector: *inherit
  tracer: *inherit
  sft: *inherit
  mine: *inherit
  grpo: *inherit
  lora: *inherit
  eval: *inherit
