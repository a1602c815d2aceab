"""proScript's two tasks: to write a script for a goal, and to put a script's shuffled steps in order."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle, islice, permutations, repeat
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.base import Learned, LearnedMetric, Specifics
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.proscript import OPTIONS, data, metrics
from cocogen_tasks.benchmarks.proscript.base import FAULTS, FORMATS, ORIGIN, ProScript, chain, step_keys
from cocogen_tasks.benchmarks.proscript.formats.text import ScriptTextWithGoal
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.figures import EDGE_MISTAKES, edge_mistakes, set_mistakes
from cocogen_tasks.core.metric import Measurement, Metric
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import Format

#: The steps that recur most in training scripts, in an order in which they could be done.
_COMMONEST_STEPS = ("put on shoes", "get in the car", "drive to the store", "park the car", "get out of the car")
_VERBS = ("go to", "find", "get", "put", "take")


def _load_learned(metric: str, model: str) -> LearnedMetric:
    from cocogen_tasks.benchmarks.proscript.learned import bleurt_scorer, meaning_scorer

    return bleurt_scorer(model) if metric == "bleurt" else meaning_scorer(metric, model)


class ScriptGeneration(ProScript):
    name = "proscript_script"
    origin = replace(ORIGIN, position=1, title="proScript scripts")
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
    specifics = Specifics(Learned(("bleurt", "step_f1", "order_f1"), _load_learned))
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
        """Reads a row whose events are shuffled, and puts its steps in the order of doing them."""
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
            """Begins and ends a script in the way that many gold scripts do."""
            return chain([f"decided to {goal}", *islice(middle, max(size - 2, 0)), goal][-size:])

        return {
            "the goal, repeated as a chain": chain([goal] * size),
            "the goal, around the commonest steps": framed(cycle(_COMMONEST_STEPS)),
            "the goal, around verbs with its last word": framed(
                f"{verb} the {goal.split()[-1]}" for verb in cycle(_VERBS)
            ),
            "the goal, around filler": framed(repeat("go to the")),
        }


class EdgePrediction(ProScript):
    name = "proscript_edges"
    origin = replace(ORIGIN, position=2, title="proScript edges")
    formats: tuple[type[Format[Any, Any]], ...] = (*FORMATS, ScriptTextWithGoal)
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
    metrics: tuple[Metric, ...] = metrics.EDGE_METRICS
    headline = ("edge_f1",)
    specifics = Specifics(
        cautions={
            "unknown_step": "name steps that do not exist. If the answers are from a file, check its task and split."
        },
        vote_share=0.2,
    )
    glossary: Mapping[str, str] = FAULTS | EDGE_MISTAKES
    questions: Mapping[str, str] = {
        "relevance": "Whose graph links the steps that depend on each other?",
        "correctness": "Whose order of the steps is more right?",
    }

    def ask(self, goal: str, script: Script) -> tuple[Goal, Script]:
        return Goal(goal, len(script.steps), script.steps), script

    def from_own(self, record: Record) -> tuple[Goal, Script]:
        """Reads a user's row and shuffles its steps, since their own order would give the answer away."""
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
            "the listed steps as a chain": chain(given.steps),
            "all pairs": Script(given.steps, tuple(permutations(range(given.size), 2))),
            "root, all pairs between, goal": Script(given.steps, spindle),
        }


BENCHMARKS = (ScriptGeneration(), EdgePrediction())
