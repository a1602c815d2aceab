"""EntailmentBank's two tasks: with just the facts that are needed, and with others among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark, Specifics
from cocogen_tasks.benchmarks.entailmentbank import data, metrics
from cocogen_tasks.benchmarks.entailmentbank.data import SOURCES, ProofPredictions
from cocogen_tasks.benchmarks.entailmentbank.formats.code import ProofCode
from cocogen_tasks.benchmarks.entailmentbank.formats.text import ProofText, write_steps
from cocogen_tasks.benchmarks.entailmentbank.metrics import FAULTS, guessed_proofs, keys
from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofCodec, ProofQuery, Step
from cocogen_tasks.benchmarks.origin import Chosen, Origin, Published, Rules, Split
from cocogen_tasks.core.figures import Figure, GraphFigure, Link, Part, set_mistakes
from cocogen_tasks.core.metric import Measurement, Metric
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record


def proof_figure(proof: Proof, names: dict[str, str]) -> GraphFigure:
    """Draws a proof. `names` has the name that each of its conclusions has in the gold proof."""
    labels, step_keys = proof.labels(), keys(proof, names)
    places = {name: index for index, name in enumerate(labels)}
    concluded = {step.conclusion: key for step, key in zip(proof.steps, step_keys, strict=True)}
    nodes = tuple(Part(label, concluded.get(name, name)) for name, label in labels.items())
    links = (
        Link(places[premise], places[step.conclusion], "", key)
        for step, key in zip(proof.steps, step_keys, strict=True)
        for premise in step.premises
    )
    return GraphFigure(nodes, tuple(dict.fromkeys(links)))


_STATEMENT = (
    "Prove the hypothesis from the facts, as a tree of small inferences. A step has premises, usually two, and a "
    "conclusion that follows from them. A premise is a fact (sent1, sent2 and so on) or the conclusion of an earlier "
    "step. Name those conclusions int1, int2 and so on, and put each into a sentence. The last step concludes the "
    "hypothesis."
)


def _origin(position: int, task: int, *of_t5: float) -> Origin:
    scores = {metric.name: value for metric, value in zip(metrics.METRICS, of_t5, strict=True)}
    t5 = Published("T5-11B", "fine-tuned, the released answers", "text", scores, "Dalvi et al. 2021", "test")
    family, sample = f"entailmentbank/task_{task}", Path(__file__).with_name("sample")
    sizes = {"train": 1313, "dev": 187, "test": 340}
    origin = Origin(position, family, SOURCES, sample=sample, sizes=sizes, title=f"EntailmentBank task {task}")
    return replace(origin, submission=ProofPredictions(), published=(t5,))


def with_missing_hypothesis(answer: GraphFigure, claim: ProofQuery) -> GraphFigure:
    """Adds the hypothesis, marked as missing, to the figure of a proof that stops short of it."""
    return replace(answer, nodes=(*answer.nodes, Part(f"{HYPOTHESIS}: {claim.hypothesis}", mark="missing")))


class EntailmentBank(Benchmark[ProofQuery, Proof]):
    version = 3
    codec = ProofCodec()
    formats = (ProofCode, ProofText)
    input_type, structure_type = ProofQuery, Proof
    input_fields, answer_fields = ("hypothesis", "facts"), ("proof",)
    budget = 1024
    metrics: tuple[Metric, ...] = metrics.METRICS
    headline = ("steps_f1",)
    glossary: Mapping[str, str] = {
        **FAULTS,
        "missing_fact": "A fact of the gold proof that the answer does not use.",
        "invented_fact": "A fact that the answer uses and the gold proof does not.",
        "regrouped": "A step that is not the gold proof's, though it uses no fact that the gold proof lacks.",
    }
    specifics = Specifics(
        cautions={
            "unknown_fact": "cite facts that do not exist. If the answers are from a file, check its task and split."
        }
    )
    questions: Mapping[str, str] = {
        "relevance": "Whose facts bear more on the hypothesis?",
        "correctness": "Whose conclusions follow better from their premises?",
    }

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[ProofQuery, Proof]:
        return Split(data.read_file(folder.split_file(split, f"{split}.jsonl")))

    def from_record(self, record: Record) -> tuple[ProofQuery, Proof]:
        return data.read_record(record)

    def to_record(self, given: ProofQuery, structure: Proof) -> Record:
        record = {"hypothesis": given.hypothesis, "question": given.question, "answer": given.answer}
        return record | {"facts": list(given.facts), "proof": write_steps(structure.steps)}

    def read_input(self, record: Record) -> ProofQuery:
        return data.read_claim(record)

    def input_text(self, given: ProofQuery) -> str:
        return given.hypothesis

    def input_lines(self, given: ProofQuery) -> list[str]:
        return [f"{name.title()}: {text}" for name, text in given.sentences.items()]  # the drawing has the facts

    def structure_text(self, structure: Proof) -> str:
        return " ".join(f"{label.partition(': ')[2]}." for label in structure.labels().values())

    def shape(self) -> tuple[ProofQuery, Proof]:
        given = ProofQuery("the hypothesis", ("a fact", "another fact", "a third fact"), "the question", "its answer")
        steps = Step(("sent1", "sent3"), "int1", "what follows from them"), Step(("int1", "sent2"), HYPOTHESIS)
        return given, Proof.of(given, steps)

    def nothing(self, given: ProofQuery) -> Proof:
        return Proof()

    def count_nodes(self, structure: Proof) -> int:
        return max(len(structure.steps), len(structure.labels()))

    def measure(self, example: Example[ProofQuery, Proof], predicted: Proof, rules: Rules) -> Measurement:
        return Measurement(metrics.statistics(predicted, example.gold), self.faults(example.input, predicted, rules))

    def faults(self, given: ProofQuery, structure: Proof, rules: Rules) -> list[str]:
        return metrics.faults(given, structure)

    def mistakes(self, example: Example[ProofQuery, Proof], predicted: Proof) -> dict[str, int]:
        gold = example.gold
        found = set_mistakes("fact", predicted.leaves, gold.leaves)
        wrong = set(metrics.keys(predicted, metrics.gold_names(predicted, gold))) - set(metrics.keys(gold, {}))
        if regrouped := sum(predicted.leaves.intersection(premises) <= gold.leaves for premises, _ in wrong):
            found["regrouped"] = regrouped
        return found

    def floors(self, given: ProofQuery) -> dict[str, Proof]:
        return guessed_proofs(given)

    def merge(self, given: ProofQuery, votes: Sequence[Proof], share: float) -> Proof:
        """Gives the vote that the others agree with most. Steps taken from several would seldom make one tree."""

        def agreement(vote: Proof) -> tuple[Fraction, str]:
            return sum((Fraction(metrics.steps_f1(vote, other)) for other in votes), Fraction()), repr(vote)

        return max(votes, key=agreement)

    def figure(self, given: ProofQuery, structure: Proof) -> Figure:
        return proof_figure(structure, {})

    def view(self, example: Example[ProofQuery, Proof], predicted: Proof) -> tuple[Figure, Figure]:
        gold = proof_figure(example.gold, {})
        answer = proof_figure(predicted, metrics.gold_names(predicted, example.gold))
        marked = answer.marked(gold, "extra")
        if HYPOTHESIS not in predicted.labels():
            marked = with_missing_hypothesis(marked, example.input)
        return gold.marked(answer, "missing"), marked


class NeededFacts(EntailmentBank):
    name = "entailment"
    statement = f"{_STATEMENT} Every fact is needed."
    shots = 12
    origin = _origin(5, 1, 0.9903, 0.8941, 0.5160, 0.3824)


class WithDistractors(EntailmentBank):
    name = "entailment_distractors"
    statement = f"{_STATEMENT} Most facts are not needed: use only those that are."
    shots = 6
    origin = _origin(6, 2, 0.8919, 0.4882, 0.4150, 0.2765)

    def claims(self, given: Any) -> bool:
        """Claims no input, since it looks like one of the other task. This task must be named."""
        return False


BENCHMARKS = (NeededFacts(), WithDistractors())
