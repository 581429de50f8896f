# ZeRO-2: gradients and optimiser state are sharded. Each rank holds all the weights, and so never waits for them.
enabled: true
stage: 2
offload_optimizer: false
offload_parameters: false
