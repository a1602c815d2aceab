"""proScript as a list of pairs of steps, from Figure 1 of the paper.

goal = "make tea"
num_steps = 2
steps = [
    "boil water",
    "make tea",
]
edges = [
    ("boil water", "make tea"),
]
"""

import ast
from collections.abc import Sequence

from cocogen_tasks.answers.marks import STOP
from cocogen_tasks.formats.base import Reading
from cocogen_tasks.formats.proscript import Edge, ScriptFormat, script_reading
from cocogen_tasks.formats.spelling import lines, literal
from cocogen_tasks.formats.statements import closes_list, statements, text_of, texts_of
from cocogen_tasks.structures.scripts import Goal, Script


class ScriptEdgeList(ScriptFormat):
    name = "edgelist"
    loses = "Which is meant, of two steps with the very same text."
    opening = r"goal ?="
    stops = (STOP, "\ngoal =")

    def head(self, goal: Goal) -> str:
        return f"goal = {literal(goal.text)}\nnum_steps = {goal.size}"

    def steps(self, steps: Sequence[str]) -> str:
        return "\nsteps = [" + lines((f"{literal(step)}," for step in steps), 4) + "\n]"

    def edges(self, script: Script) -> str:
        pairs = (f"({literal(script.steps[a])}, {literal(script.steps[b])})," for a, b in script.edges)
        return "\nedges = [" + lines(pairs, 4) + "\n]"

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        steps: list[str] = []
        edges: list[Edge] = []
        complete = False
        for statement in statements(answer, join_lists=False):
            match statement:
                case ast.Assign(_, ast.List(items)) | ast.Expr(ast.List(items)):
                    closed = True
                case ast.Expr(ast.Tuple(items) as pair):
                    items, closed = [pair] if len(texts_of(items)) == 2 else items, False
                case ast.Expr(item):
                    items, closed = [item], False
                case _:
                    items, closed = [], closes_list(statement)
            for item in items:
                if isinstance(item, ast.Tuple | ast.List) and len(ends := texts_of(item.elts)) == 2:
                    edges.append((ends[0], ends[1]))
                elif (text := text_of(item)) is not None and not edges:
                    steps.append(text)
            if complete := closed and bool(edges):
                break
        # A pair names a step by its text. Other case or a final full stop still names it.
        known = given.steps or steps
        spelled = {_loosely(step): step for step in reversed(known)}
        exact = set(known)
        named = {end: end if end in exact else spelled.get(_loosely(end), end) for edge in edges for end in edge}
        edges = [(named[a], named[b]) for a, b in edges]
        return script_reading(given, {step: step for step in steps}, edges, complete, given.steps)


def _loosely(step: str) -> str:
    return " ".join(step.casefold().split()).removesuffix(".")
