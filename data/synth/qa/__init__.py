"""Questions whose answers are computed from a generated diagram, with the steps that lead to them."""
