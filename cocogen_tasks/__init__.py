"""CoCoGen's method: structures, the ways to write them down, and the ways to score them.

This package does not know the harness, and importing it loads nothing heavy.
"""

from typing import TYPE_CHECKING

from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.edit_distance import EditDistance, graph_edit_distance
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.graph import Graph
from cocogen_tasks.core.structures import Example

if TYPE_CHECKING:
    from cocogen_tasks.prompting.exported import Prompt
    from cocogen_tasks.prompting.triage import Triage

__all__ = [
    "Argument",
    "CocogenError",
    "EditDistance",
    "Example",
    "Explanation",
    "Goal",
    "Graph",
    "Paragraph",
    "Prompt",
    "Script",
    "StateTable",
    "Triage",
    "graph_edit_distance",
]


def __getattr__(name: str) -> object:
    from importlib import import_module

    if not (module := {"Prompt": "exported", "Triage": "triage"}.get(name)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.prompting.{module}"), name)
