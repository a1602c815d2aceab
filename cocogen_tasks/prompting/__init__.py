"""From a task and its options to what a model is sent."""
