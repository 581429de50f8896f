"""GRPO on verl. Only `reward.py` runs in verl's environment; the rest drives it from ours."""
