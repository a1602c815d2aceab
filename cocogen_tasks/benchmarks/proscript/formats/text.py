"""proScript as flat text, the paper's baseline. Script generation, then edge prediction:

Input = You want to make tea. How can you do this in 2 steps?
Output = step0: boil water; step1: make tea; step0 -> step1

Input = step0: boil water; step1: make tea
Output = step0 -> step1
"""

from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.proscript.formats import CHAIN, ScriptItems
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import ARROW
from cocogen_tasks.formats.reading.marks import STOP, one_line

# A semicolon inside a step's text stays there, unless an item, or the cut-off start of one, follows it. Nothing shows
# that the text's very last words were written to their end, so that step goes, as it would in code.
_NEXT = rf"[;,.]\s*step[ _]?\d+\s*(?::|{ARROW})|;\s*(?:step\d+ +step|\w+{ARROW}|(?:s|st|ste|step ?\d* ?-?)?$)|\n"
_STEP = rf"(?i:\bstep[ _]?(?P<key>[0-9]{{1,9}}) ?:(?P<words>.{{0,1000}}?)(?={_NEXT}))"
_CUE = "\nOutput ="


class ScriptText(ScriptItems):
    name = "text"
    is_python = False
    loses = "A step's line breaks, outer spaces and marks, and a `;` that ends it or precedes `step1:`."
    opening = r"Input ?="
    subject = r"Input ?=(.*?)(?=Output ?=|$)"
    stops = (STOP, "\nInput =")

    def query(self, given: Goal) -> str:
        if given.steps:
            return f"Input = {'; '.join(_steps(given.steps))}".rstrip() + _CUE
        return f"Input = You want to {one_line(given.text)}. How can you do this in {given.size} steps?{_CUE}"

    def cue(self, given: Goal) -> str:
        return _CUE

    def target(self, given: Goal, structure: Script) -> str:
        items = ([] if given.steps else _steps(structure.steps)) + [f"step{a} -> step{b}" for a, b in structure.edges]
        return f" {'; '.join(items)}\n"

    def omits(self, given: Goal) -> tuple[str, ...]:
        return ("the goal",) if given.steps else ()

    def patterns(self, given: Goal) -> Mapping[str, str]:
        return {"frame": r"(?P<head>\b(?i:output) ?[=:])", "edge": CHAIN, **({} if given.steps else {"step": _STEP})}


class ScriptTextWithGoal(ScriptText):
    """The text format of edge prediction with the goal, which the paper's code prompt has and its text lacks."""

    name = "text_goal"
    variant_of = "text"

    def query(self, given: Goal) -> str:
        return (
            f"Input = You want to {one_line(given.text)}. The steps are {'; '.join(_steps(given.steps))}".rstrip()
            + _CUE
        )

    def omits(self, given: Goal) -> tuple[str, ...]:
        return ()


def _steps(steps: Sequence[str]) -> list[str]:
    return [f"step{index}: {one_line(step)}" for index, step in enumerate(steps)]
