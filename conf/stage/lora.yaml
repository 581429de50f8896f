# @package lora
seed: ${seed}
