"""What the hand-written proScript formats share. Each serves both script generation and edge prediction."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from cocogen_tasks.benchmarks.proscript.codec import ScriptCodec, step_id
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.formats.items import ARROW, Item, ItemFormat, of_kind
from cocogen_tasks.formats.reading.literals import string_of

_NUMBERED = r"(?:(?i:step)[ _]?)?[0-9]{1,9}\b"
_QUOTE = r"""["'\u201c\u201d`]?"""
# A name that is no step's makes a wrong edge, unless it is the cut-off start of one.
_END = rf"{_QUOTE}(?P<key>{_NUMBERED}|(?!(?:s|st|ste|step) ?\Z)[^\W\d]\w*+){_QUOTE}"
#: `step0 -> step1`, or a longer chain. One of its first two ends is numbered, which prose is not.
CHAIN = (
    rf"(?<![\w.])(?={_QUOTE}(?:\w++{_QUOTE}{ARROW}{_QUOTE})?{_NUMBERED})"
    rf"{_END}(?:(?: ?\([^()\n]{{0,100}}\))?{ARROW}{_END})+"
)
PAIR = rf"[(\[]\s*{_QUOTE}(?P<key>{_NUMBERED}){_QUOTE}\s*,\s*{_QUOTE}(?P<key>{_NUMBERED}){_QUOTE}\s*[)\]]"


class ScriptItems(ItemFormat[Goal, Script]):
    """Reads a script from its items. A step's `key` is its number, and an edge has each of its ends as a `key`."""

    codec = ScriptCodec()
    order = ("step", "edge")
    answer_like = (
        rf"\d\W{{0,3}}{ARROW}|{ARROW}\W{{0,3}}(?:step)? ?\d"
        r"|step\d+\W{1,3}step\d|def step|step\d+ *(?:=|\W?label|\")|add_edge|\.children\b|(?:= ?| )Node(?:[()]|$)"
    )

    input_like = r"\bstep\d+(?: ?:|\(self| =| \[label)"

    def goes_on_with_input(self, given: Goal, completion: str) -> bool:
        return bool(given.steps) and super().goes_on_with_input(given, completion)

    def document(self, given: Goal, items: Sequence[Item]) -> Any:
        steps: list[dict[str, Any]] = []
        for item in of_kind(items, "step"):
            following = steps[-1]["id"] + 1 if steps and item.has("stray") else 0
            steps.append({"id": following if item.has("stray") else step_id(item["key"]), "text": _text(item)})
        edges = [list(pair) for item in of_kind(items, "edge") for pair in pairwise(map(step_id, item.groups["key"]))]
        return {"steps": steps, "edges": edges}

    def is_complete(self, given: Goal, items: Sequence[Item]) -> bool:
        return bool(of_kind(items, "edge"))


def _text(item: Item) -> str:
    return string_of(item["literal"]) if item.has("literal") else item["words"].strip()


def with_steps(given: Goal, step: str, frame: str, **patterns: str) -> Mapping[str, str]:
    """Gives a format's patterns. Where the steps are given, one that is written again is no part of the answer."""
    if given.steps:
        return {"frame": f"{step.replace('?P<key>', '?:')}|{frame}", **patterns}
    return {"step": step, "frame": frame.replace("?P<head>", "?:"), **patterns}


class ScriptFormat(ScriptItems):
    """A format whose example is a head, the steps and the edges. The query of edge prediction has the steps too."""

    @abstractmethod
    def head(self, goal: Goal) -> str: ...

    @abstractmethod
    def steps(self, steps: Sequence[str]) -> str: ...

    @abstractmethod
    def edges(self, script: Script) -> str: ...

    def query(self, given: Goal) -> str:
        return self.head(given) + (self.steps(given.steps) if given.steps else "") + self.cue(given)

    def target(self, given: Goal, structure: Script) -> str:
        return (
            ("" if given.steps else self.steps(structure.steps))
            + self.edges(structure).removeprefix(self.cue(given))
            + "\n"
        )
