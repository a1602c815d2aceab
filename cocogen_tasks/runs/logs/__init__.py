"""Logs that other programs wrote: their lines, the answer in each, and the row that it is about."""
