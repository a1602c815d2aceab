"""Edge prediction: from a script's shuffled steps to their order."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

from cocogen_tasks.benchmarks.base import Rules
from cocogen_tasks.benchmarks.proscript import data, metrics
from cocogen_tasks.benchmarks.proscript.base import FAULTS, FORMATS, ORIGIN, ProScript, chain
from cocogen_tasks.benchmarks.proscript.formats.text import ScriptTextWithGoal
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.figures import EDGE_MISTAKES, edge_mistakes
from cocogen_tasks.core.metric import Measurement, Metric
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats import Format


class EdgePrediction(ProScript):
    name = "proscript_edges"
    origin = replace(ORIGIN, position=2)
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
    vote_share = 0.2
    metrics: tuple[Metric, ...] = metrics.EDGE_METRICS
    headline = ("edge_f1",)
    cautions: Mapping[str, str] = {
        "unknown_step": "name steps that do not exist. Check that the answers are of this task and split."
    }
    glossary: Mapping[str, str] = FAULTS | EDGE_MISTAKES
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
            "the listed steps as a chain": chain(given.steps),
            "all pairs": Script(given.steps, tuple(permutations(range(given.size), 2))),
            "root, all pairs between, goal": Script(given.steps, spindle),
        }
