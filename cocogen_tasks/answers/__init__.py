"""From a raw completion to the answer in it, in the same way for every format."""
