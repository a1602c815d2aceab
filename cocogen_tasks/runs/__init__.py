"""Scored runs as they are stored: what each is a run of, and which belong together."""
