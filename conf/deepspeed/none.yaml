enabled: false
offload_optimizer: false
offload_parameters: false
