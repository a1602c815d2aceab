"""ExplaGraphs as a benchmark."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from cocogen_tasks.benchmarks.base import Benchmark, Learned, LearnedMetric, Specifics
from cocogen_tasks.benchmarks.explagraphs import OPTIONS, data
from cocogen_tasks.benchmarks.explagraphs.data import SOURCES, GraphPredictions
from cocogen_tasks.benchmarks.explagraphs.formats.add_edge import ExplanationAddEdge
from cocogen_tasks.benchmarks.explagraphs.formats.code import ExplanationCode
from cocogen_tasks.benchmarks.explagraphs.formats.text import ExplanationText
from cocogen_tasks.benchmarks.explagraphs.formats.tree import ExplanationTree
from cocogen_tasks.benchmarks.explagraphs.metrics import (
    EXPLANATION_METRICS,
    broken_rules,
    concept_f1,
    measure_explanation,
)
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation, ExplanationCodec
from cocogen_tasks.benchmarks.origin import Chosen, Origin, Published, Rules, Split
from cocogen_tasks.core.figures import Figure, GraphFigure, set_mistakes
from cocogen_tasks.core.metric import Measurement
from cocogen_tasks.core.structures import Example, Graph
from cocogen_tasks.core.voting import acyclic, elected, merge_graphs
from cocogen_tasks.core.words import content_words, is_common, split_words
from cocogen_tasks.files.folders import Folder
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats.statements import assigned_texts

_PAPER, _CODEX = "Madaan et al. 2022", ("Codex", "the released answers", "code")


def _load_learned(metric: str, model: str) -> LearnedMetric:
    from cocogen_tasks.benchmarks.explagraphs.learned import (
        VERDICTS,
        correctness,
        edge_matching_scorer,
        importance,
        inference_judge,
        official_judge,
    )

    match metric:
        case "seca":
            return correctness(official_judge(model, VERDICTS), as_sentences=False)
        case "ea":
            return importance(official_judge(model, VERDICTS[:2]))
        case "seca_nli":
            return correctness(inference_judge(model), as_sentences=True)
        case "ea_nli":
            return importance(inference_judge(model))
    return edge_matching_scorer(model)


class ExplaGraphs(Benchmark[Argument, Explanation]):
    name = "explagraphs"
    version = 4
    options = OPTIONS
    codec = ExplanationCodec()
    formats = (ExplanationCode, ExplanationText, ExplanationAddEdge, ExplanationTree)
    input_type, structure_type = Argument, Explanation
    input_fields = ("belief", "argument")
    origin = Origin(
        position=4,
        title="ExplaGraphs",
        sizes={"train": 2368, "dev": 396},
        sources=SOURCES,
        default_split="dev",
        order_caution="its rows are grouped by topic, and the first 30 are nearly all on two",
        sample=Path(__file__).with_name("sample"),
        read_released=lambda _, code: data.read_record(assigned_texts(code)),
        input_records=data.headerless_inputs,
        submission=GraphPredictions(),
        published=(
            Published(*_CODEX, {"stca": 0.4520, "concept_f1": 0.4599}, _PAPER, "dev", {"stance": "predicted"}),
            Published(*_CODEX, {"stca": 0.3965}, _PAPER, "dev", {"stance": "gated"}),
        ),
    )
    statement = (
        "Explain with a graph why the argument supports or counters the belief, as the stance says. An edge is a "
        "concept, a relation and another concept. A concept has at most 3 words. At least two concepts must be taken "
        "word for word from the belief, and at least two from the argument. Others may be added from common sense. "
        "The graph has 3 to 8 edges, is connected, and has no cycle."
    )
    shots = 30
    budget = 320
    metrics = EXPLANATION_METRICS
    headline = ("concept_f1", "stca")  # the paper's stca comes second, since its floor is 0.997
    specifics = Specifics(
        Learned(("g_bs", "seca", "ea", "seca_nli", "ea_nli"), _load_learned, only_with="stca"),
        forfeits=("wrong_stance",),
    )
    glossary: Mapping[str, str] = {
        "stca_too_few_edges": "The graph has fewer than 3 edges.",
        "stca_malformed_edge": "An edge does not have three parts.",
        "stca_unknown_relation": "A relation is not one of those allowed.",
        "stca_concept_length": "A concept is empty, or has more than 3 words.",
        "stca_belief_concepts": "Fewer than two concepts are from the belief.",
        "stca_argument_concepts": "Fewer than two concepts are from the argument.",
        "stca_disconnected": "The graph falls into separate parts.",
        "stca_cycle": "The edges form a cycle.",
        "wrong_stance": "The stance is wrong, which the gated protocol scores as no answer.",
        "missing_concept": "A gold concept that the answer does not have.",
        "invented_concept": "A concept that the gold graph does not have.",
        "g_bs": "BERTScore of the best matching between the two graphs' edges.",
        "seca": "Whether the official classifier draws the gold stance from the graph.",
        "ea": "The share of edges without which the official classifier finds the gold stance less likely.",
        "seca_nli": "A stand-in for seca, by an inference model.",
        "ea_nli": "A stand-in for ea, by an inference model.",
    }
    questions: Mapping[str, str] = {
        "relevance": "Whose concepts fit the belief and the argument better?",
        "correctness": "Whose relations explain the stance better?",
    }

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Argument, Explanation]:
        return data.read_split(folder, split, chosen.get("stance", "gold"))

    def to_record(self, given: Argument, structure: Explanation) -> Record:
        return {
            "belief": given.belief,
            "argument": given.argument,
            "stance": structure.stance,
            "predicted_stance": given.stance,
            "graph": structure.to_string(),
        }

    def from_record(self, record: Record) -> tuple[Argument, Explanation]:
        return data.read_record(record)

    def read_input(self, record: Record) -> Argument:
        return data.read_argument(record)

    def input_text(self, given: Argument) -> str:
        return f"{given.belief} {given.argument}"

    def input_lines(self, given: Argument) -> list[str]:
        return [f"Belief: {given.belief}", f"Argument: {given.argument}", f"Stance: {given.stance}"]

    def structure_text(self, structure: Explanation) -> str:
        return " ".join(f"{' '.join(edge)}." for edge in structure.edges)

    def shape(self) -> tuple[Argument, Explanation]:
        concepts = ("concept one", "concept two", "concept three", "concept four")
        edges = tuple((a, "a relation", b) for a, b in pairwise(concepts))
        return Argument("The belief.", "The argument.", "support"), Explanation(edges, "support")

    def nothing(self, given: Argument) -> Explanation:
        return Explanation(stance=given.stance)

    def count_nodes(self, structure: Explanation) -> int:
        return len(structure.concepts)

    def measure(self, example: Example[Argument, Explanation], predicted: Explanation, rules: Rules) -> Measurement:
        return measure_explanation(example.input, predicted, example.gold, rules.relations, _is_gated(rules))

    def mistakes(self, example: Example[Argument, Explanation], predicted: Explanation) -> dict[str, int]:
        return set_mistakes("concept", predicted.lowered().concepts, example.gold.lowered().concepts)

    def main_statistic(self, example: Example[Argument, Explanation], predicted: Explanation, rules: Rules) -> float:
        return concept_f1(predicted, example.gold, _is_gated(rules))

    def faults(self, given: Argument, structure: Explanation, rules: Rules) -> list[str]:
        return [f"stca_{rule}" for rule in broken_rules(given, structure.lowered(), rules.relations)]

    def floors(self, given: Argument) -> dict[str, Explanation]:
        belief, argument = (dict.fromkeys(split_words(text.lower())) for text in (given.belief, given.argument))
        words = list(belief)[:2]
        words += [word for word in argument if word not in words][:2]
        runs = (
            " ".join(list(run)[:3])
            for part in re.split(r"[.,;!?]", f"{given.belief}. {given.argument}".lower())
            for common, run in groupby(split_words(part), is_common)
            if not common
        )
        chains = {
            "a chain of the first words": words,
            "a chain of the uncommon words": list(dict.fromkeys(content_words(f"{given.belief} {given.argument}")))[:9],
            "a chain of the phrases between common words": list(dict.fromkeys(runs))[:9],
        }
        return {
            name: Explanation(tuple((a, "capable of", b) for a, b in pairwise(chain)), given.stance)
            for name, chain in chains.items()
        }

    def merge(self, given: Argument, votes: Sequence[Explanation], share: float) -> Explanation:
        def elect(graphs: Sequence[Explanation]) -> Explanation:
            edges = elected([graph.lowered().triples for graph in graphs], share)
            return Explanation(tuple(acyclic(edges)), graphs[0].stance)

        return merge_graphs(votes, elect)

    def figure(self, given: Argument, structure: Explanation) -> Figure:
        malformed = dict.fromkeys(f"Not an edge: ({'; '.join(edge)})" for edge in structure.edges if len(edge) != 3)
        return replace(GraphFigure.of(Graph.of(structure.lowered().triples)), notes=tuple(malformed))


def _is_gated(rules: Rules) -> bool:
    return ("stance", "gated") in rules.settled


BENCHMARKS = (ExplaGraphs(),)
