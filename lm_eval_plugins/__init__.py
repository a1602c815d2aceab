"""All that knows lm-evaluation-harness.

Every start of Python imports this file, by way of the hook, so it imports nothing.
"""
