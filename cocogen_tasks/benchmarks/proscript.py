"""proScript (Sakaguchi et al. 2021): generate a script for a goal, or predict the edges between its steps."""

import hashlib
import re
from abc import abstractmethod
from itertools import pairwise, permutations
from typing import Any

import networkx as nx

from cocogen_tasks import limits
from cocogen_tasks.benchmarks.base import Benchmark, Rules, Split, read_examples
from cocogen_tasks.benchmarks.fields import as_list, as_text, as_texts, require
from cocogen_tasks.benchmarks.folders import Folder
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats.proscript_code import ScriptCode
from cocogen_tasks.formats.statements import assigned_texts
from cocogen_tasks.metrics.base import Measurement
from cocogen_tasks.metrics.scripts import EDGE_METRICS, SCRIPT_METRICS, measure_edges, measure_script
from cocogen_tasks.structures import Example, Goal, Script

_STEP_NUMBER = re.compile(r"(?:step ?)?([0-9]{1,9})(?:\.0)?", re.IGNORECASE)


class ProScript(Benchmark[Goal, Script]):
    family = "proscript"
    splits = ("train", "dev", "test")
    shots = 15

    @abstractmethod
    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        """The query for a script, and its answer."""

    @abstractmethod
    def flattened(self, row: Record) -> list[str]:
        """The steps and edges of a published row, as items such as `step0: boil water` and `step0 -> step1`."""

    def from_own(self, record: Record) -> tuple[Goal, Script]:
        return self.from_record(record)

    def load(self, folder: Folder, split: str, stance: str) -> Split[Goal, Script]:
        def convert(record: Record) -> tuple[Goal, Script]:
            if "scenario" not in record:
                return self.from_own(record)
            items = self.flattened(record)
            steps = [step[1] for item in items if (step := re.fullmatch(r"step\d+: (.*)", item))]
            return self.from_record({"goal": record["scenario"], "steps": steps, "edges": items[len(steps) :]})

        return Split(read_examples(folder.split_file(split, f"{split}.jsonl"), ("goal", "steps", "edges"), convert))

    def released(self, code: str) -> tuple[Goal, Script]:
        goal = assigned_texts(code).get("title")
        script = ScriptCode().parse(Goal("", 0), code).structure
        if goal is None or script is None:
            raise CocogenError("it has no title or no steps.")
        return self.ask(goal, script)

    def to_record(self, given: Goal, structure: Script) -> Record:
        return {"goal": given.text, "steps": list(structure.steps), "edges": [list(edge) for edge in structure.edges]}

    def from_record(self, record: Record) -> tuple[Goal, Script]:
        require(record, "goal", "steps", "edges")
        steps = as_texts("steps", record["steps"])
        if len(steps) > limits.NODES:
            raise CocogenError(f"it has {len(steps)} steps, and the limit is {limits.NODES}.")
        problems, edges = Problems(), []
        for edge in as_list("edges", record["edges"], separators="|;"):
            with problems.at():
                edges.append(_edge(edge, steps))
        script = Script(steps, tuple(dict.fromkeys(edges)))
        if not edges and not problems.found:
            problems.found.append("edges is empty.")
        if not nx.is_directed_acyclic_graph(graph := nx.DiGraph(edges)):
            cycle = [a for a, _ in nx.find_cycle(graph)]
            problems.found.append(f"the edges form a cycle: {' -> '.join(map(str, [*cycle, cycle[0]]))}.")
        problems.raise_any()
        return self.ask(as_text("goal", record["goal"]), script)

    def count_nodes(self, structure: Script) -> int:
        return len(structure.steps)


def _edge(edge: Any, steps: tuple[str, ...]) -> tuple[int, int]:
    ends = re.split("->|\u2192", edge) if isinstance(edge, str) else edge
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise CocogenError(f"an edge must look like [0, 1] or 0 -> 1, and one is {edge!r}.")
    positions = []
    for end in (as_text("each end of an edge", end) for end in ends):
        position = int(number[1]) if (number := _STEP_NUMBER.fullmatch(end)) else None
        if position is None and steps.count(end) == 1:
            position = steps.index(end)
        if position is None or position >= len(steps):
            raise CocogenError(f"the edge {edge!r} names no step {end!r}. Steps count from 0 to {len(steps) - 1}.")
        positions.append(position)
    return positions[0], positions[1]


def _items(row: Record, *fields: str) -> list[str]:
    require(row, *fields)
    return [item for name in fields for item in re.split(r"; (?=step\d+(?:: | -> ))", as_text(name, row[name]))]


def _chain(steps: tuple[str, ...]) -> Script:
    return Script(steps, tuple(pairwise(range(len(steps)))))


def _faults(predicted: Script, known_steps: int) -> list[str]:
    found = {
        "cycle": not nx.is_directed_acyclic_graph(nx.DiGraph(predicted.edges)),
        "unknown_step": any(max(edge) >= known_steps for edge in predicted.edges),
    }
    return [fault for fault, present in found.items() if present]


class ScriptGeneration(ProScript):
    name = "proscript_script"
    budget = 640
    metrics = SCRIPT_METRICS
    headline = ("rouge_l",)
    learned = ("bleurt",)

    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        return Goal(goal, len(script.steps)), script

    def flattened(self, row: Record) -> list[str]:
        return _items(row, "flatten_output_for_script_generation")

    def nothing(self, given: Goal) -> Script:
        return Script()

    def measure(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> Measurement:
        measurement = measure_script(predicted, example.gold)
        measurement.flags += _faults(predicted, sum(map(bool, predicted.steps)))
        return measurement

    def floors(self, given: Goal) -> dict[str, Script]:
        return {"the goal, repeated as a chain": _chain((given.text,) * given.size)}


class EdgePrediction(ProScript):
    name = "proscript_edges"
    budget = 384
    vote_share = 0.2
    metrics = EDGE_METRICS
    headline = ("edge_f1",)

    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        return Goal(goal, len(script.steps), script.steps), script

    def flattened(self, row: Record) -> list[str]:
        # These list the steps shuffled. The order of script generation would give the answer away.
        return _items(row, "flatten_input_for_edge_prediction", "flatten_output_for_edge_prediction")

    def from_own(self, record: Record) -> tuple[Goal, Script]:
        """People list steps in the order of doing them, which would give the answer away: so they are shuffled."""
        goal, script = self.from_record(record)
        order = sorted(range(goal.size), key=lambda old: hashlib.sha256(f"{goal.text}:{old}".encode()).digest())
        edges = tuple((order.index(a), order.index(b)) for a, b in script.edges)
        return self.ask(goal.text, Script(tuple(script.steps[old] for old in order), edges))

    def nothing(self, given: Goal) -> Script:
        return Script(given.steps)

    def measure(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> Measurement:
        return Measurement(measure_edges(predicted, example.gold).statistics, _faults(predicted, example.input.size))

    def floors(self, given: Goal) -> dict[str, Script]:
        # In proScript the last step is the goal, and the one before it is always a root.
        root, goal = given.size - 2, given.size - 1
        middle = range(root)
        spindle = (*((root, step) for step in middle), *((step, goal) for step in middle), *permutations(middle, 2))
        return {
            "the listed steps as a chain": _chain(given.steps),
            "all pairs": Script(given.steps, tuple(permutations(range(given.size), 2))),
            "root, all pairs between, goal": Script(given.steps, spindle),
        }
