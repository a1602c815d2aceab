"""proScript in Graphviz's DOT language, from Figure 1 of the paper.

digraph G {
    goal = "make tea";
    steps = 2;
    step0 [label="boil water"];
    step1 [label="make tea"];
    step0 -> step1;
}
"""

from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.proscript.formats import CHAIN, ScriptFormat, with_steps
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import Item, of_kind
from cocogen_tasks.formats.reading.literals import STRING
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.spelling import lines, literal

_NODE = rf"""["']?\b(?P<key>\w++)["']?\s*\[\s*label\s*=\s*(?P<literal>{STRING})[^\]\n]*\]"""
_EDGE = rf"{CHAIN}(?!\Z)(?: ?\[[^\]\n]*\])?"


class ScriptDot(ScriptFormat):
    name = "dot"
    is_python = False
    opening = r"digraph\b[^{\n]{0,200}\{"
    stops = (STOP, "\ndigraph ")

    def head(self, goal: Goal) -> str:
        return f"digraph G {{\n    goal = {literal(goal.text)};\n    steps = {goal.size};"

    def steps(self, steps: Sequence[str]) -> str:
        return lines((f"step{index} [label={literal(step)}];" for index, step in enumerate(steps)), 4)

    def edges(self, script: Script) -> str:
        return lines((f"step{a} -> step{b};" for a, b in script.edges), 4) + "\n}"

    def cue(self, given: Goal) -> str:
        return "\n    // edges" if given.steps else ""

    def patterns(self, given: Goal) -> Mapping[str, str]:
        return with_steps(given, _NODE, r"//.*", edge=_EDGE, closing=r"(?P<end>\})")

    def is_complete(self, given: Goal, items: Sequence[Item]) -> bool:
        return bool(of_kind(items, "closing"))
