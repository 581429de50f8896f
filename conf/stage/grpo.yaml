# @package grpo
# Spelt out, so that neither TRL's defaults nor a checkpoint's generation config can change them.
loss_type: grpo
kl_weight: 0.0
clip: 0.2
group_size: 8
temperature: 1.0
top_p: 1.0
top_k: 0
max_new_tokens: 512
task_weights: {listing: 1.0, localization: 1.0, connection: 1.0, qa: 1.0}
seed: ${seed}
