"""Generated twins of three published benchmarks."""
