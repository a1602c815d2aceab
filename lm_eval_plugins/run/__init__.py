"""A run: plan, ask, score, write. A plain `lm_eval` enters at the first three, from inside the task."""
