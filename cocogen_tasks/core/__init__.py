"""The types and algorithms that all benchmarks share. Nothing here reads a file."""
