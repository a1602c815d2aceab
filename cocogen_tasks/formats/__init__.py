"""The ways to write a structure down. Any codec with any notation is a format, and some are written by hand."""

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.codec import Codec, Notation
from cocogen_tasks.formats.document_format import DocumentFormat

__all__ = ["Codec", "DocumentFormat", "Format", "Notation", "Reading"]
