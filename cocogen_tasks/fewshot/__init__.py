"""Choosing the solved examples, putting them in a prompt, and fitting it into a context."""
