"""proScript as flat text, the paper's baseline. Script generation, then edge prediction:

Input = You want to make tea. How can you do this in 2 steps?
Output = step0: boil water; step1: make tea; step0 -> step1

Input = step0: boil water; step1: make tea
Output = step0 -> step1
"""

import re
from collections.abc import Sequence

from cocogen_tasks.answers.marks import STOP, one_line
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.proscript import Edge, arrows, script_reading
from cocogen_tasks.structures.scripts import Goal, Script

_LABEL = re.compile(r"^[ \t*`]*output[ *]*[=:][ *]*", re.IGNORECASE | re.MULTILINE)
_BULLET = re.compile(r"^(?:[-*]|\d+\.) ")
# A semicolon inside a step's text stays there, unless an item, or the cut-off start of one, follows it.
_SEPARATOR = re.compile(r";(?=\s*(?:step[ _]?\d+\s*(?::|-|=>|\u2192)|\w+ ?->|(?:s|st|ste|step ?\d*)?$))", re.IGNORECASE)
_STEP = re.compile(r"(?:\*\*)?step[ _]?(\d+)(?:\*\*)? ?:(?:\*\*)?(.*)", re.IGNORECASE)


class ScriptText(Format[Goal, Script]):
    name = "text"
    loses = "A step's line breaks, outer spaces and marks, and a `;` that ends it or precedes `step1:`."
    opening = r"Input ?="
    subject = r"Input ?=(.*)"
    stops = (STOP, "\nInput =")

    def query(self, given: Goal) -> str:
        if given.steps:
            return f"Input = {'; '.join(_steps(given.steps))}".rstrip()
        return f"Input = You want to {one_line(given.text)}. How can you do this in {given.size} steps?"

    def target(self, given: Goal, structure: Script) -> str:
        items = ([] if given.steps else _steps(structure.steps)) + [f"step{a} -> step{b}" for a, b in structure.edges]
        return f"\nOutput = {'; '.join(items)}\n"

    def omits(self, given: Goal) -> tuple[str, ...]:
        return ("the goal",) if given.steps else ()

    def parse(self, given: Goal, answer: str) -> Reading[Script]:
        steps: dict[str, str] = {}
        edges: list[Edge] = []
        rows = _LABEL.split(answer, maxsplit=1)[-1].split("\n")
        ended = False
        for number, row in enumerate(rows, 1):
            items = _items(row)
            if not items:
                if row.strip() and (edges if given.steps else steps):
                    break
                continue
            ended = number < len(rows)
            for position, item in enumerate(items, 1):
                if step := _STEP.fullmatch(item):
                    # Nothing shows that the very last step was written to its end, so it goes, as it would in code.
                    if ended or position < len(items):
                        steps.setdefault(f"step{step[1]}", step[2].strip())
                elif (found := arrows(item.partition(";")[0].rstrip("."))) and (ended or not _is_cut(found[-1][1])):
                    edges += found
                    ended = ended or position == len(items)
        return script_reading(given, steps, edges, complete=ended and bool(edges))


class ScriptTextWithGoal(ScriptText):
    """For edge prediction, with the goal that the paper's text prompt lacks and its code prompt has."""

    name = "text_goal"

    def query(self, given: Goal) -> str:
        return f"Input = You want to {one_line(given.text)}. The steps are {'; '.join(_steps(given.steps))}".rstrip()

    def omits(self, given: Goal) -> tuple[str, ...]:
        return ()


def _steps(steps: Sequence[str]) -> list[str]:
    return [f"step{index}: {one_line(step)}" for index, step in enumerate(steps)]


def _is_cut(label: str) -> bool:
    return "step".startswith(label)


def _items(row: str) -> list[str]:
    """The row's items, or none if it is prose. A lead-in such as `The edges are:` may stand before edges."""
    row = _BULLET.sub("", row.strip())
    if row.startswith("`"):
        row = row.strip("`")
    if re.match(ScriptText.opening, row):
        return []
    items = [item.strip() for item in _SEPARATOR.split(row)]
    if _STEP.fullmatch(items[0]):
        return items
    items[0] = items[0].rpartition(":")[2]
    return items if any(arrows(item.rstrip(".")) for item in items) else []
