# @package sft
task_weights: {listing: 1.0, localization: 1.0, connection: 1.0, qa: 1.0}
seed: ${seed}
