"""CoCoGen's method: structures, the ways to write them down, and the ways to score them.

This package does not know the harness. It loads each of its names when that is first used, so importing it is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
    from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
    from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
    from cocogen_tasks.core.edit_distance import EditDistance, graph_edit_distance
    from cocogen_tasks.core.errors import CocogenError
    from cocogen_tasks.core.structures import Example, Graph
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
_NAMES_BY_MODULE = {
    "benchmarks.explagraphs.structures": ("Argument", "Explanation"),
    "benchmarks.propara.structures": ("Paragraph", "StateTable"),
    "benchmarks.proscript.structures": ("Goal", "Script"),
    "core.edit_distance": ("EditDistance", "graph_edit_distance"),
    "core.errors": ("CocogenError",),
    "core.structures": ("Example", "Graph"),
    "prompting.exported": ("Prompt",),
    "prompting.triage": ("Triage",),
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
