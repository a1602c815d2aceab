"""proScript in Graphviz's DOT language, from Figure 1 of the paper.

digraph G {
    goal = "make tea";
    steps = 2;
    step0 [label="boil water"];
    step1 [label="make tea"];
    step0 -> step1;
}
"""

import re
from collections.abc import Sequence

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.formats.base import Reading
from cocogen_tasks.formats.proscript import Edge, ScriptFormat, arrows, label_of, script_reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import unquote
from cocogen_tasks.structures.scripts import Goal, Script

_NODE = re.compile(r"""["']?(\w+)["']?\s*\[\s*label\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")


class ScriptDot(ScriptFormat):
    name = "dot"
    opening = r"digraph\b[^{\n]{0,200}\{"
    stops = (STOP, "\ndigraph ")

    def head(self, goal: Goal) -> str:
        return f"digraph G {{\n    goal = {literal(goal.text)};\n    steps = {goal.size};"

    def steps(self, steps: Sequence[str]) -> str:
        return lines((f"step{index} [label={literal(step)}];" for index, step in enumerate(steps)), 4)

    def edges(self, script: Script) -> str:
        return lines((f"step{a} -> step{b};" for a, b in script.edges), 4) + "\n}"

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        steps: dict[str, str] = {}
        edges: list[Edge] = []
        rows = [row.strip() for row in answer.split("\n")]
        for number, row in enumerate(rows, 1):
            if node := _NODE.match(row):
                if (text := unquote(node[2])) is not None:
                    steps.setdefault(label_of(node[1].lower()), text)
            elif "=" not in (bare := re.split(r"//|\[", row.replace("=>", "->"))[0]):
                items = re.split("[;}]", re.sub("[\"']", "", bare))
                # On the last row, an edge without its semicolon may have lost the end of a name.
                edges += [edge for item in (items if number < len(rows) else items[:-1]) for edge in arrows(item)]
                if bare.rstrip("; ").endswith("}") and (steps or edges):
                    return script_reading(given, steps, edges, complete=True)
        return script_reading(given, steps, edges, complete=False)
