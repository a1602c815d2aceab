"""What script generation and edge prediction share: their data, their structure and its faults."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.benchmarks.origin import Chosen, Origin, Rules, Split
from cocogen_tasks.benchmarks.proscript import data, metrics
from cocogen_tasks.benchmarks.proscript.codec import ScriptCodec
from cocogen_tasks.benchmarks.proscript.data import SOURCES
from cocogen_tasks.benchmarks.proscript.formats.code import ScriptCode
from cocogen_tasks.benchmarks.proscript.formats.dot import ScriptDot
from cocogen_tasks.benchmarks.proscript.formats.edgelist import ScriptEdgeList
from cocogen_tasks.benchmarks.proscript.formats.networkx import ScriptNetworkx
from cocogen_tasks.benchmarks.proscript.formats.text import ScriptText
from cocogen_tasks.benchmarks.proscript.formats.tree import ScriptTree
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script, merge_scripts
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.figures import Figure, GraphFigure, Link, Part
from cocogen_tasks.core.voting import merge_graphs
from cocogen_tasks.files.examples import as_text, read_examples
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats.statements import assigned_texts

FORMATS = (ScriptCode, ScriptText, ScriptTree, ScriptNetworkx, ScriptDot, ScriptEdgeList)
FAULTS = {
    "cycle": "The edges form a cycle, so the steps have no order.",
    "unknown_step": "An edge names a step that does not exist.",
}


class ProScript(Benchmark[Goal, Script]):
    version = 5
    codec = ScriptCodec()
    input_type, structure_type = Goal, Script
    shots = 15
    #: The fields of a published row that hold its steps and edges.
    flattened: ClassVar[tuple[str, ...]]

    @abstractmethod
    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        """Gives the query for a script, and its answer."""

    def from_own(self, record: Record) -> tuple[Goal, Script]:
        return self.from_record(record)

    def from_events(self, record: Record) -> tuple[Goal, Script]:
        return self.from_record(data.from_events(record))

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Goal, Script]:
        def convert(record: Record) -> tuple[Goal, Script]:
            if "scenario" not in record:
                return self.from_own(record)
            if "events" in record and not any(name in record for name in self.flattened):
                return self.from_events(record)
            return self.from_record(data.from_flattened(record, self.flattened))

        names = [f"{split}.jsonl", *([copy] if folder.has(copy := f"{split}.json") else [])]
        return Split(read_examples(folder.split_file(split, *names), ("goal", "steps", "edges"), convert))

    def read_released(self, code: str) -> tuple[Goal, Script]:
        goal = assigned_texts(code).get("title")
        script = ScriptCode().parse(Goal("", 0), code).structure
        if goal is None or script is None:
            raise CocogenError("it has no title or no steps.")
        return self.ask(goal, script)

    def to_record(self, given: Goal, structure: Script) -> Record:
        return {"goal": given.text, "steps": list(structure.steps), "edges": [list(edge) for edge in structure.edges]}

    def from_record(self, record: Record) -> tuple[Goal, Script]:
        script = data.read_script(record)
        return self.ask(as_text("goal", record["goal"]), script)

    def input_text(self, given: Goal) -> str:
        return f"{given.text}: {'; '.join(given.steps)}" if given.steps else given.text

    def title(self, given: Goal) -> str:
        return given.text

    def input_lines(self, given: Goal) -> list[str]:
        return [f"Goal: {given.text}"]

    def structure_text(self, structure: Script) -> str:
        return metrics.script_text(structure)

    def nothing(self, given: Goal) -> Script:
        return Script(given.steps)

    def count_nodes(self, structure: Script) -> int:
        return len(structure.steps)

    def faults(self, given: Goal, structure: Script, rules: Rules) -> list[str]:
        found = []
        if data.has_cycle(structure.edges):
            found.append("cycle")
        known = len(given.steps) or sum(map(bool, structure.steps))
        if any(max(edge) >= known for edge in structure.edges):
            found.append("unknown_step")
        return found

    def merge(self, given: Goal, votes: Sequence[Script], share: float) -> Script:
        return merge_graphs(votes, lambda scripts: merge_scripts(given, scripts, share))

    def figure(self, given: Goal, structure: Script) -> Figure:
        """Draws a script. Given steps match by their position, and generated ones by their text."""
        keys: list[Hashable] = list(range(len(structure.steps)) if given.steps else step_keys(structure))
        no_text = "(none of the listed steps)" if given.steps else "(a step with no text)"
        nodes = [
            Part(text or no_text, None if index < len(given.steps) else keys[index])
            for index, text in enumerate(structure.steps)
        ]
        return GraphFigure(tuple(nodes), tuple(Link(a, b, "", (keys[a], keys[b])) for a, b in sorted(structure.edges)))


@lru_cache(maxsize=100_000)
def _words(step: str) -> str:
    return " ".join(metrics.words(step))


def step_keys(script: Script) -> list[tuple[str, int]]:
    """Gives each step's words with a count of their earlier copies, so that a gold step makes only one copy right."""
    words = [_words(step) for step in script.steps]
    return [(step, words[:index].count(step)) for index, step in enumerate(words)]


ORIGIN = Origin(
    family="proscript",
    sources=SOURCES,
    default_split="dev",
    sizes={"train": 3252, "dev": 1085, "test": 2077},
    sample=Path(__file__).with_name("sample"),
    read_released=ProScript.read_released,
)


def chain(steps: Sequence[str]) -> Script:
    return Script(tuple(steps), tuple(pairwise(range(len(steps)))))
