"""The Berkeley Function Calling Leaderboard (Patil et al. 2025): a question, some functions, and the calls to make."""
