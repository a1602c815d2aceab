"""From completions to scores: the scorer, the floors and the flags."""
