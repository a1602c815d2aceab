"""What the proScript formats share. Each serves both script generation and edge prediction."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.structures.scripts import Goal, Script

Edge = tuple[str, str]  # two labels, such as "step0" and "step1"
_NUMBERED = re.compile(r"(?:step[ _]?)?([0-9]{1,9})", re.IGNORECASE)
_ARROW = re.compile(" ?(?:--?>|=>|\u2192|\u27f6) ?")
_CHAIN = re.compile(r"\w+(?:->\w+)+")


class ScriptFormat(Format[Goal, Script]):
    """An example is a head, the steps and the edges. An edge-prediction query also has the steps."""

    @abstractmethod
    def head(self, goal: Goal) -> str: ...

    @abstractmethod
    def steps(self, steps: Sequence[str]) -> str: ...

    @abstractmethod
    def edges(self, script: Script) -> str: ...

    def query(self, given: Goal) -> str:
        return self.head(given) + (self.steps(given.steps) if given.steps else "")

    def target(self, given: Goal, structure: Script) -> str:
        return ("" if given.steps else self.steps(structure.steps)) + self.edges(structure) + "\n"


def numbered(steps: Sequence[str]) -> list[str]:
    return [f"step{index}" for index in range(len(steps))]


def label_of(name: str) -> str:
    """`step0` for `Step 0`, `step_0` and `0` too."""
    numbered_step = _NUMBERED.fullmatch(name.strip())
    return f"step{numbered_step[1]}" if numbered_step else name


def arrows(text: str) -> list[Edge]:
    """The edges of `step0 -> step1`, of a longer chain, or of several with commas between them."""
    edges: list[Edge] = []
    spelled = _ARROW.sub("->", " ".join(text.lower().replace("*", "").replace("`", "").split()))
    for chain in re.sub(r"\bstep (?=\d)", "step", spelled).rstrip(",").split(","):
        if not _CHAIN.fullmatch(chain.strip()):
            return []
        edges += pairwise(map(label_of, chain.strip().split("->")))
    return edges


def script_reading(
    given: Goal, steps: Mapping[str, str], edges: Iterable[Edge], complete: bool, labels: Sequence[str] | None = None
) -> Reading[Script]:
    """Builds the script from labelled steps and edges. `labels` name the given steps, by default step0 onwards.

    A repeated edge counts once. A label that is no step's adds a step with no text, so that its edges are wrong.
    """
    listed = list(zip(labels or numbered(given.steps), given.steps, strict=True) if given.steps else steps.items())
    distinct = list(dict.fromkeys(edges))
    if not (distinct if given.steps else listed):
        return Reading(None, complete)
    texts = [text for _, text in listed]
    positions = {label: index for index, (label, _) in reversed(list(enumerate(listed)))}
    for label in (label for edge in distinct for label in edge):
        if label not in positions:
            positions[label] = len(texts)
            texts.append("")
    return Reading(Script(tuple(texts), tuple((positions[a], positions[b]) for a, b in distinct)), complete)
