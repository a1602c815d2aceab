"""From an experiment to stored runs: its jobs, their requests, the race, and what the user is told on the way."""
