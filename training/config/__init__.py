"""A run's typed settings, and how Hydra fills them."""
