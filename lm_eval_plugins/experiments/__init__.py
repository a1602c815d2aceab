"""`cocogen run`: models x tasks x shots x seeds, through the harness."""
