# ZeRO-3 with the shards held in host memory: slower, for few or small GPUs.
enabled: true
offload_optimizer: true
offload_parameters: true
