"""Which stages a command runs, and running them."""
