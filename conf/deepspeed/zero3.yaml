# ZeRO-3: weights, gradients and optimiser state are sharded over the ranks.
enabled: true
offload_optimizer: false
offload_parameters: false
