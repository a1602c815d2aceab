"""proScript in the format that CoCoGen released.

class MakeTea:

    title = "make tea"
    steps = 2

    def step0(self):
        return "boil water"

    def step1(self):
        return "make tea"

    def get_relations(self):
        return [
            "step0 -> step1",
        ]
"""

import ast
import keyword
import re
from collections.abc import Sequence

from cocogen_tasks.formats.base import Reading
from cocogen_tasks.formats.proscript import Edge, ScriptFormat, arrows, label_of, script_reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import closes_list, statements, text_of, texts_of
from cocogen_tasks.structures.scripts import Goal, Script


class ScriptCode(ScriptFormat):
    name = "code"

    def head(self, goal: Goal) -> str:
        name = "".join(word.capitalize() for word in re.sub("[^A-Za-z0-9 ]", "", goal.text).split())
        if not name.isidentifier() or keyword.iskeyword(name):
            name = f"Script{name}"
        return f"class {name}:\n\n    title = {literal(goal.text)}\n    steps = {goal.size}"

    def steps(self, steps: Sequence[str]) -> str:
        return "".join(f"\n\n    def step{i}(self):\n        return {literal(step)}" for i, step in enumerate(steps))

    def edges(self, script: Script) -> str:
        edges = lines((f'"step{a} -> step{b}",' for a, b in script.edges), 12)
        return f"\n\n    def get_relations(self):\n        return [{edges}\n        ]"

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        steps: dict[str, str] = {}
        edges: list[Edge] = []
        function, complete = "", False
        for statement in statements(answer, join_lists=False):
            match statement:
                case ast.FunctionDef(name):
                    function = label_of(name.lower())
                case ast.Return(value) if re.fullmatch(r"step\d+", function) and (text := text_of(value)) is not None:
                    steps.setdefault(function, text)
                case ast.Return(ast.List(items)) | ast.Assign(_, ast.List(items)) | ast.Expr(ast.List(items)):
                    found = _edges(items)
                    edges += found
                    complete = bool(found) or function == "get_relations"
                case ast.Expr(ast.Tuple(items) as pair):
                    edges += _edges(items) or _edges([pair])
                case ast.Expr(item):
                    edges += _edges([item])
                case str() if statement.endswith("]"):
                    # The last item and the bracket may share a line.
                    last = [rest.value for rest in statements(f"[{statement}") if isinstance(rest, ast.Expr)]
                    edges += [edge for rest in last if isinstance(rest, ast.List) for edge in _edges(rest.elts)]
                    complete = bool(last) and (bool(edges) or function == "get_relations")
                case str():
                    complete = closes_list(statement) and bool(edges)
            if complete:
                break
        return script_reading(given, steps, edges, complete)


def _edges(items: list[ast.expr]) -> list[Edge]:
    """Each is a string with an arrow, or a pair of labels."""
    edges = []
    for item in items:
        ends = texts_of(item.elts) if isinstance(item, ast.Tuple | ast.List) and len(item.elts) == 2 else []
        edges += arrows(" -> ".join(ends) or text_of(item) or "")
    return edges
