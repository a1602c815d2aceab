"""`cocogen improve`: a search for a better prompt on some rows, and a test of its winner on the others."""
