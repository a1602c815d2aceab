"""What runs show: the test of a pair, the verdict on a contest, and the gate."""
