"""Solvers that do not reason. The best of them is the floor."""
