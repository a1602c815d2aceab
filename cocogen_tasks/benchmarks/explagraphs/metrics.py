"""ExplaGraphs' metrics that need no model (Saha et al. 2021), and this project's `stca_strict` and `concept_f1`."""

from collections.abc import Collection

import networkx as nx

from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.core.edit_distance import graph_edit_distance, steps_for_answer
from cocogen_tasks.core.metric import Measurement, Metric, overlap
from cocogen_tasks.core.words import has_word

EXPLANATION_METRICS = (
    Metric("stca", about="The share of graphs that keep the rules of form. It does not measure what they say."),
    Metric("stca_strict", about="The same, with concepts as whole words, no repeated edge, and at most 8 edges."),
    Metric("concept_f1", about="F1 between the predicted and the gold concepts."),
    Metric("ged", "lower", about="The edits that give the gold graph, from 0 to 1. It is 1 where stca is 0."),
)
MOST_EDGES = 8
_GED_MARGIN = 17  # the official normaliser adds the size of the largest graph allowed: 8 edges and 9 nodes


def broken_rules(given: Argument, explanation: Explanation, relations: Collection[str]) -> list[str]:
    """Lists the rules of structural correctness (StCA) that a lower-cased explanation breaks."""
    concepts, graph = explanation.concepts, explanation.to_networkx()
    holds = {
        "too_few_edges": len(explanation.edges) >= 3,
        "malformed_edge": len(explanation.triples) == len(explanation.edges),
        "unknown_relation": all(relation in relations for _, relation, _ in explanation.triples),
        "concept_length": all(concept and len(concept.split(" ")) <= 3 for concept in concepts),
        # Oddity: a substring is enough, even a single letter.
        "belief_concepts": sum(concept in given.belief.lower() for concept in concepts) >= 2,
        "argument_concepts": sum(concept in given.argument.lower() for concept in concepts) >= 2,
        "disconnected": not concepts or nx.is_weakly_connected(graph),
        "cycle": nx.is_directed_acyclic_graph(graph),
    }
    return [rule for rule, held in holds.items() if not held]


def _is_strict(given: Argument, explanation: Explanation) -> bool:
    if not len(set(explanation.edges)) == len(explanation.edges) <= MOST_EDGES:
        return False
    texts = given.belief.lower(), given.argument.lower()
    return all(sum(has_word(text, concept) for concept in explanation.concepts) >= 2 for text in texts)


def concept_f1(predicted: Explanation, gold: Explanation, gated: bool) -> float:
    if gated and predicted.stance != gold.stance:
        return 0.0
    return overlap(set(predicted.lowered().concepts), set(gold.lowered().concepts))[2]


def measure_explanation(
    given: Argument, predicted: Explanation, gold: Explanation, relations: Collection[str], gated: bool
) -> Measurement:
    predicted, gold = predicted.lowered(), gold.lowered()
    result = Measurement({"stca": 0.0, "stca_strict": 0.0, "concept_f1": 0.0, "ged": 1.0})
    if gated and predicted.stance != gold.stance:
        return Measurement(result.statistics, ["wrong_stance"])
    result.statistics["concept_f1"] = concept_f1(predicted, gold, gated)
    if broken := broken_rules(given, predicted, relations):
        return Measurement(result.statistics, [f"stca_{rule}" for rule in broken] if predicted.edges else [])
    ours, theirs = predicted.to_networkx(), gold.to_networkx()
    scale = len(theirs) + theirs.number_of_edges() + _GED_MARGIN
    result.statistics.update(stca=1.0, stca_strict=float(_is_strict(given, predicted)))
    # A graph that is larger than the gold one by the whole scale is at the cap, and needs no search.
    if len(ours) + ours.number_of_edges() - (scale - _GED_MARGIN) < scale:
        edits = graph_edit_distance(ours, theirs, labels=True, steps=steps_for_answer(ours, theirs))
        result.statistics["ged"] = min(edits.distance / scale, 1.0)
        if not edits.exact:
            result.flags.append("ged_upper_bound")
    return result
