# @package mine
# A sample is hard under the sampling that GRPO will use.
temperature: ${grpo.temperature}
top_p: ${grpo.top_p}
top_k: ${grpo.top_k}
max_new_tokens: ${grpo.max_new_tokens}
shares: {listing: 0.1, localization: 0.1, connection: 0.6, qa: 0.2}
seed: ${seed}
