"""The ways to write a structure down. Each file holds one format's writer and reader."""

from cocogen_tasks.formats.base import Format, Reading

__all__ = ["Format", "Reading"]
