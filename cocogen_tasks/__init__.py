"""CoCoGen's method: structures, the ways to write them down, and the ways to score them.

This package does not know the harness, and importing it loads nothing heavy.
"""

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.metrics.edit_distance import EditDistance, graph_edit_distance
from cocogen_tasks.structures import Argument, Example, Explanation, Goal, Paragraph, Script, StateTable

__all__ = [
    "Argument",
    "CocogenError",
    "EditDistance",
    "Example",
    "Explanation",
    "Goal",
    "Paragraph",
    "Script",
    "StateTable",
    "graph_edit_distance",
]
