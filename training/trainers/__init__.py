"""What SFT, GRPO and LoRA share."""
