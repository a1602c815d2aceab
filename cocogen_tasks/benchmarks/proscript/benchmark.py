"""Script generation and edge prediction, which share their data."""

import hashlib
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import cycle, islice, pairwise, permutations, repeat
from pathlib import Path
from typing import Any, ClassVar

import networkx as nx

from cocogen_tasks.benchmarks.base import Benchmark, Chosen, Rules, Scorer, Split
from cocogen_tasks.benchmarks.proscript import data, metrics
from cocogen_tasks.benchmarks.proscript.merge import merge_scripts
from cocogen_tasks.benchmarks.proscript.options import OPTIONS
from cocogen_tasks.benchmarks.proscript.sources import SOURCES
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.figures import EDGE_MISTAKES, Figure, GraphFigure, Link, Part, edge_mistakes, set_mistakes
from cocogen_tasks.core.metric import Measurement, Metric
from cocogen_tasks.core.structures import Example
from cocogen_tasks.core.voting import merge_graphs
from cocogen_tasks.files.examples import read_examples
from cocogen_tasks.files.fields import as_text
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import Format
from cocogen_tasks.formats.proscript_code import ScriptCode
from cocogen_tasks.formats.proscript_dot import ScriptDot
from cocogen_tasks.formats.proscript_edgelist import ScriptEdgeList
from cocogen_tasks.formats.proscript_json import ScriptCodec, ScriptJson
from cocogen_tasks.formats.proscript_networkx import ScriptNetworkx
from cocogen_tasks.formats.proscript_text import ScriptText, ScriptTextWithGoal
from cocogen_tasks.formats.proscript_tree import ScriptTree
from cocogen_tasks.formats.statements import assigned_texts
from cocogen_tasks.structures.scripts import Goal, Script

#: The steps that recur most in training scripts, in an order in which they could be done.
_COMMONEST_STEPS = ("put on shoes", "get in the car", "drive to the store", "park the car", "get out of the car")
_VERBS = ("go to", "find", "get", "put", "take")
_FORMATS = (ScriptCode, ScriptText, ScriptJson, ScriptTree, ScriptNetworkx, ScriptDot, ScriptEdgeList)
_FAULTS = {
    "cycle": "The edges form a cycle, so the steps have no order.",
    "unknown_step": "An edge names a step that does not exist.",
}


class ProScript(Benchmark[Goal, Script]):
    family = "proscript"
    version = 3
    codec = ScriptCodec()
    input_type, structure_type = Goal, Script
    sources = SOURCES
    sample: Path | None = Path(__file__).with_name("sample")
    shots = 15
    #: The fields of a published row that hold its steps and edges.
    flattened: ClassVar[tuple[str, ...]]

    @abstractmethod
    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        """The query for a script, and its answer."""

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

    def released(self, code: str) -> tuple[Goal, Script]:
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
        """Given steps match by position, and generated ones by their text."""
        keys: list[Hashable] = list(range(len(structure.steps)) if given.steps else _step_keys(structure))
        nodes = [
            Part(text or "(no such step)", None if index < len(given.steps) else keys[index])
            for index, text in enumerate(structure.steps)
        ]
        return GraphFigure(tuple(nodes), tuple(Link(a, b, "", (keys[a], keys[b])) for a, b in sorted(structure.edges)))


@lru_cache(maxsize=100_000)
def _words(step: str) -> str:
    return " ".join(metrics.words(step))


def _step_keys(script: Script) -> list[tuple[str, int]]:
    """A step's words, and how often they came before, so that a gold step makes only one of its copies right."""
    words = [_words(step) for step in script.steps]
    return [(step, words[:index].count(step)) for index, step in enumerate(words)]


def _chain(steps: Sequence[str]) -> Script:
    return Script(tuple(steps), tuple(pairwise(range(len(steps)))))


class ScriptGeneration(ProScript):
    name = "proscript_script"
    position = 1
    options = OPTIONS
    formats = _FORMATS
    input_fields = ("goal",)
    # It numbers the steps nearly in the order of doing them.
    flattened = ("flatten_output_for_script_generation",)
    statement = (
        "Write a script that reaches the goal: the given number of short steps, and the edges between them. An edge "
        "from one step to another says that the first must come directly before the second. Steps that can be done "
        "in either order have no edge between them. The edges form no cycle, and the script ends with the goal."
    )
    budget = 640
    metrics = metrics.SCRIPT_METRICS
    headline = ("rouge_l",)
    learned = ("bleurt", "step_f1", "order_f1")
    glossary: Mapping[str, str] = {
        **_FAULTS,
        "missing_step": "A gold step whose words the answer does not have. It may be there in other words.",
        "invented_step": "A step whose words the gold script does not have, or has less often.",
        "reversed": "Two gold steps, in the wrong order.",
        "bleurt": "BLEURT between the two scripts' texts.",
        "step_f1": "F1 between the two scripts' steps, matched by meaning. Those that restate the goal are set aside.",
        "order_f1": "F1 between the pairs of matched steps that each script puts in order, directly or not.",
    }
    questions: Mapping[str, str] = {
        "relevance": "Whose steps fit the goal better?",
        "correctness": "Whose order of the steps is more right?",
    }

    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        return Goal(goal, len(script.steps)), script

    def from_events(self, record: Record) -> tuple[Goal, Script]:
        """Events are listed shuffled, and a script is written in the order of doing it."""
        goal, script = super().from_events(record)
        return goal, script.reordered(list(nx.lexicographical_topological_sort(script.to_networkx())))

    def shape(self) -> tuple[Goal, Script]:
        return self.ask("the goal", _chain(["the first step", "the next step", "the goal"]))

    def read_input(self, record: Record) -> Goal:
        return data.read_goal(record)

    def claims(self, given: Any) -> bool:
        if isinstance(given, Mapping):
            return "goal" in given and "steps" not in given
        return isinstance(given, str) or (isinstance(given, Goal) and not given.steps)

    def measure(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> Measurement:
        measurement = metrics.measure_script(predicted, example.gold)
        measurement.flags += self.faults(example.input, predicted, rules)
        return measurement

    def mistakes(self, example: Example[Goal, Script], predicted: Script) -> dict[str, int]:
        ours, gold = _step_keys(predicted), _step_keys(example.gold)
        found = set_mistakes("step", ours, gold)
        gold_edges = {(gold[a], gold[b]) for a, b in example.gold.edges}
        if turned := sum((ours[b], ours[a]) in gold_edges for a, b in predicted.edges):
            found["reversed"] = turned
        return found

    def main_statistic(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> float:
        return metrics.rouge_l(predicted, example.gold)

    def floors(self, given: Goal) -> dict[str, Script]:
        goal, size = given.text, given.size

        def framed(middle: Iterable[str]) -> Script:
            """As many gold scripts begin and end."""
            return _chain([f"decided to {goal}", *islice(middle, max(size - 2, 0)), goal][-size:])

        return {
            "the goal, repeated as a chain": _chain([goal] * size),
            "the goal, around the commonest steps": framed(cycle(_COMMONEST_STEPS)),
            "the goal, around verbs with its last word": framed(
                f"{verb} the {goal.split()[-1]}" for verb in cycle(_VERBS)
            ),
            "the goal, around filler": framed(repeat("go to the")),
        }

    def load_learned(self, metric: str, model: str) -> Scorer:
        from cocogen_tasks.benchmarks.proscript import bleurt, meaning

        return bleurt.scorer(model) if metric == "bleurt" else meaning.scorer(metric, model)


class EdgePrediction(ProScript):
    name = "proscript_edges"
    position = 2
    formats: tuple[type[Format[Any, Any]], ...] = (*_FORMATS, ScriptTextWithGoal)
    input_fields: tuple[str, ...] = ("steps",)
    # These list the steps shuffled. The order of script generation would give the answer away.
    flattened = ("flatten_input_for_edge_prediction", "flatten_output_for_edge_prediction")
    statement = (
        "The steps of a script are listed in a shuffled order. Write the edges between them. An edge from one step to "
        "another says that the first must come directly before the second. Steps that can be done in either order "
        "have no edge between them. Use every step and no other, leave out edges that follow from the rest, and "
        "form no cycle."
    )
    budget = 384
    vote_share = 0.2
    metrics: tuple[Metric, ...] = metrics.EDGE_METRICS
    headline = ("edge_f1",)
    cautions: Mapping[str, str] = {
        "unknown_step": "name steps that do not exist. Check that the answers are of this task and split."
    }
    glossary: Mapping[str, str] = _FAULTS | EDGE_MISTAKES
    questions: Mapping[str, str] = {
        "relevance": "Whose graph links the steps that depend on each other?",
        "correctness": "Whose order of the steps is more right?",
    }

    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        return Goal(goal, len(script.steps), script.steps), script

    def from_own(self, record: Record) -> tuple[Goal, Script]:
        """People list steps in the order of doing them, which would give the answer away: so they are shuffled."""
        goal, script = self.from_record(record)
        order = sorted(range(goal.size), key=lambda old: hashlib.sha256(f"{goal.text}:{old}".encode()).digest())
        return self.ask(goal.text, script.reordered(order))

    def shape(self) -> tuple[Goal, Script]:
        # Not in order, so that a model does not take the listed order for the answer.
        return self.ask("the goal", Script(("a later step", "an earlier step", "the goal"), ((1, 0), (0, 2))))

    def read_input(self, record: Record) -> Goal:
        return data.read_steps(record)

    def claims(self, given: Any) -> bool:
        return bool(given.steps) if isinstance(given, Goal) else super().claims(given)

    def measure(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> Measurement:
        measurement = metrics.measure_edges(predicted, example.gold)
        measurement.flags += self.faults(example.input, predicted, rules)
        return measurement

    def mistakes(self, example: Example[Goal, Script], predicted: Script) -> dict[str, int]:
        ours, gold = ([(a, "", b) for a, b in script.edges] for script in (predicted, example.gold))
        return edge_mistakes(ours, gold)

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


BENCHMARKS = (ScriptGeneration(), EdgePrediction())
