"""What a run tells its user: each model's scores, their table, and a picture of the curves."""
