"""Plans, states and proofs: the twins of proScript's edges, ProPara and EntailmentBank."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from cocogen_tasks.benchmarks.entailmentbank.benchmark import EntailmentBank, proof_figure, with_missing_hypothesis
from cocogen_tasks.benchmarks.entailmentbank.metrics import FAULTS
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof, ProofQuery
from cocogen_tasks.benchmarks.fresh.checking import (
    implied,
    is_plan_solved,
    is_proof_solved,
    reaches_hypothesis,
    unsound_steps,
    wrong_places,
)
from cocogen_tasks.benchmarks.fresh.generated import FreshSet, origin_at, solved_metric
from cocogen_tasks.benchmarks.fresh.guessing import plan_guesses, proof_guesses, state_guesses
from cocogen_tasks.benchmarks.fresh.making import Dice, plans, proofs, states
from cocogen_tasks.benchmarks.origin import Rules
from cocogen_tasks.benchmarks.propara.benchmark import ProPara, marked_tables
from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
from cocogen_tasks.benchmarks.proscript.benchmark import EdgePrediction
from cocogen_tasks.benchmarks.proscript.formats.code import ScriptCode
from cocogen_tasks.benchmarks.proscript.formats.text import ScriptTextWithGoal
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.figures import Figure, GraphFigure
from cocogen_tasks.core.metric import Measurement, Metric
from cocogen_tasks.core.structures import Example


class PlanText(ScriptTextWithGoal):
    """The text format of plans, which shows the goal as every other format does."""

    name = "text"


class Plans(FreshSet[Goal, Script], EdgePrediction):
    name = "fresh_plans"
    version = 3
    origin = origin_at(10)
    formats = (ScriptCode, PlanText)
    input_fields = ("goal", "steps")
    statement = (
        "The steps of a plan are listed in a shuffled order. Each makes one thing from others. Write the edges between "
        "them. An edge from one step to another says that the first makes something that the second needs. A thing "
        "that no step makes is there from the start, and a thing that a step leaves out is not needed by it."
    )
    budget = 640
    metrics = (solved_metric("the edges order just the pairs of steps that need an order"), *EdgePrediction.metrics)

    def make(self, dice: Dice, level: int) -> tuple[Goal, Script]:
        return plans.make(dice, level)

    def is_solved(self, given: Goal, structure: Script) -> bool:
        return is_plan_solved(given.steps, structure.edges)

    def measure(self, example: Example[Goal, Script], predicted: Script, rules: Rules) -> Measurement:
        measurement = super().measure(example, predicted, rules)
        measurement.statistics["solved"] = self.main_statistic(example, predicted, rules)
        return measurement

    def mistakes(self, example: Example[Goal, Script], predicted: Script) -> dict[str, int]:
        return {kind: count for kind, count in super().mistakes(example, predicted).items() if kind != "implied"}

    def floors(self, given: Goal) -> dict[str, Script]:
        return plan_guesses(given)

    def view(self, example: Example[Goal, Script], predicted: Script) -> tuple[Figure, Figure]:
        """Marks both graphs. An edge that the other graph implies is right."""

        def marked(figure: Figure, other: Script) -> Figure:
            assert isinstance(figure, GraphFigure)
            order = implied(other.edges)
            edges = (
                replace(link, mark="right") if (link.source, link.target) in order else link for link in figure.edges
            )
            return replace(figure, edges=tuple(edges))

        gold, answer = super().view(example, predicted)
        return marked(gold, predicted), marked(answer, example.gold)


class States(FreshSet[Paragraph, StateTable], ProPara):
    name = "fresh_states"
    origin = origin_at(11)
    statement = (
        "The sentences tell a story. Say in which room each participant is at the start, and then after each sentence "
        "in turn. The first sentence says where things are at the start. A thing in a box or a bag is in that one's "
        "room, and goes where it goes. A thing that is not yet made, or is used up or turned into another, does not "
        "exist. Give every participant at every point."
    )
    shots = 2
    budget = 1792
    metrics = (
        solved_metric("no cell of the table is wrong"),
        Metric("changes_right", about="Of the cells where a thing's place changes, the share that are right."),
        *ProPara.metrics,
    )
    glossary: Mapping[str, str] = {
        "wrong_place": "A thing is put in another room than the one that it is in.",
        "missing_place": "A thing exists, and the answer gives it no place.",
        "invented_place": "A thing does not exist, and the answer gives it a place.",
    }

    def make(self, dice: Dice, level: int) -> tuple[Paragraph, StateTable]:
        return states.make(dice, level)

    def is_solved(self, given: Paragraph, structure: StateTable) -> bool:
        return not wrong_places(given, structure)

    def measure(self, example: Example[Paragraph, StateTable], predicted: StateTable, rules: Rules) -> Measurement:
        wrong, measurement = (
            wrong_places(example.input, predicted),
            super().measure(example, predicted, rules),
        )
        rows = enumerate(example.gold.places)
        changes = {(who, step) for who, row in rows for step in range(1, len(row)) if row[step] != row[step - 1]}
        measurement.statistics["solved"] = float(not wrong)
        measurement.statistics["changes_right"] = len(changes - wrong) / len(changes) if changes else float(not wrong)
        return measurement

    def mistakes(self, example: Example[Paragraph, StateTable], predicted: StateTable) -> dict[str, int]:
        ours, gold = predicted.tidied().places, example.gold.places
        kinds = (
            "missing" if ours[who][step] is None else "invented" if gold[who][step] is None else "wrong"
            for who, step in sorted(wrong_places(example.input, predicted))
        )
        return dict(Counter(f"{kind}_place" for kind in kinds))

    def floors(self, given: Paragraph) -> dict[str, StateTable]:
        return state_guesses(given)

    def view(self, example: Example[Paragraph, StateTable], predicted: StateTable) -> tuple[Figure, Figure]:
        return marked_tables(example.input, example.gold, predicted, wrong_places(example.input, predicted))


class Proofs(FreshSet[ProofQuery, Proof], EntailmentBank):
    name = "fresh_proofs"
    origin = origin_at(12)
    shots = 2
    statement = (
        "Prove the hypothesis from the facts, in small steps. A step has premises and a conclusion that follows from "
        "them, and it needs every one of its premises. A premise is a fact (sent1, sent2 and so on) or the conclusion "
        "of an earlier step. Name those conclusions int1, int2 and so on, and put each into a sentence. The last step "
        "concludes the hypothesis. Most facts are not needed."
    )
    metrics = (
        solved_metric("every step follows from its premises, and the last gives the hypothesis"),
        *EntailmentBank.metrics,
    )
    glossary: Mapping[str, str] = {
        **FAULTS,
        "unsound_step": "A step's conclusion does not follow from its premises, or one of them is not needed.",
        "unfinished": "The last step does not give the hypothesis.",
    }

    def make(self, dice: Dice, level: int) -> tuple[ProofQuery, Proof]:
        return proofs.make(dice, level)

    def is_solved(self, given: ProofQuery, structure: Proof) -> bool:
        return is_proof_solved(given, structure)

    def shape(self) -> tuple[ProofQuery, Proof]:
        given, proof = super().shape()
        return replace(given, question="", answer=""), proof

    def measure(self, example: Example[ProofQuery, Proof], predicted: Proof, rules: Rules) -> Measurement:
        measurement = super().measure(example, predicted, rules)
        measurement.statistics["solved"] = self.main_statistic(example, predicted, rules)
        return measurement

    def mistakes(self, example: Example[ProofQuery, Proof], predicted: Proof) -> dict[str, int]:
        counts = {
            "unsound_step": len(unsound_steps(example.input, predicted)),
            "unfinished": int(not reaches_hypothesis(example.input, predicted)),
        }
        return {kind: count for kind, count in counts.items() if count}

    def floors(self, given: ProofQuery) -> dict[str, Proof]:
        return proof_guesses(given)

    def view(self, example: Example[ProofQuery, Proof], predicted: Proof) -> tuple[Figure, Figure]:
        """Marks the answer as the checker judges it. The gold is only one of the right proofs, so it has no marks."""
        given, names = example.input, list(predicted.labels())
        unsound = {step.conclusion for step in unsound_steps(given, predicted)}
        answer = proof_figure(predicted, {})
        edges = (replace(edge, mark="wrong" if names[edge.target] in unsound else "right") for edge in answer.edges)
        answer = replace(answer, edges=tuple(edges))
        if not reaches_hypothesis(given, predicted):
            answer = with_missing_hypothesis(answer, given)
        return self.figure(given, example.gold), answer


BENCHMARKS = (Plans(), States(), Proofs())
