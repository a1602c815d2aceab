"""The checkers. They read the text that the model read, and import nothing of the generators."""
