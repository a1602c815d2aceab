"""Script generation: from a goal to its steps and their order."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle, islice, repeat
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.base import Learned, LearnedMetric, Rules
from cocogen_tasks.benchmarks.proscript import data, metrics
from cocogen_tasks.benchmarks.proscript.base import FAULTS, FORMATS, ORIGIN, ProScript, chain, step_keys
from cocogen_tasks.benchmarks.proscript.options import OPTIONS
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.figures import set_mistakes
from cocogen_tasks.core.metric import Measurement
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record

#: The steps that recur most in training scripts, in an order in which they could be done.
_COMMONEST_STEPS = ("put on shoes", "get in the car", "drive to the store", "park the car", "get out of the car")
_VERBS = ("go to", "find", "get", "put", "take")


def _load_learned(metric: str, model: str) -> LearnedMetric:
    from cocogen_tasks.benchmarks.proscript import bleurt, meaning

    return bleurt.scorer(model) if metric == "bleurt" else meaning.scorer(metric, model)


class ScriptGeneration(ProScript):
    name = "proscript_script"
    origin = replace(ORIGIN, position=1)
    options = OPTIONS
    formats = FORMATS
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
    learned = Learned(("bleurt", "step_f1", "order_f1"), _load_learned)
    glossary: Mapping[str, str] = {
        **FAULTS,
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
        return self.ask("the goal", chain(["the first step", "the next step", "the goal"]))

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
        ours, gold = step_keys(predicted), step_keys(example.gold)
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
            return chain([f"decided to {goal}", *islice(middle, max(size - 2, 0)), goal][-size:])

        return {
            "the goal, repeated as a chain": chain([goal] * size),
            "the goal, around the commonest steps": framed(cycle(_COMMONEST_STEPS)),
            "the goal, around verbs with its last word": framed(
                f"{verb} the {goal.split()[-1]}" for verb in cycle(_VERBS)
            ),
            "the goal, around filler": framed(repeat("go to the")),
        }
