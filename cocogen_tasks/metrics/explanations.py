"""ExplaGraphs' metrics that need no model (Saha et al. 2021), and this project's `stca_strict` and `concept_f1`."""

import re
from collections.abc import Collection

import networkx as nx

from cocogen_tasks.metrics.base import Measurement, Metric, overlap
from cocogen_tasks.metrics.edit_distance import graph_edit_distance
from cocogen_tasks.structures import Argument, Explanation

EXPLANATION_METRICS = (Metric("stca"), Metric("stca_strict"), Metric("concept_f1"), Metric("ged", "lower"))
MOST_EDGES = 8
_GED_MARGIN = 17  # the official normaliser adds the size of the largest graph allowed: 8 edges and 9 nodes


def broken_rules(given: Argument, explanation: Explanation, relations: Collection[str]) -> list[str]:
    """The rules of structural correctness (StCA) that a lower-cased explanation breaks."""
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
    return len(set(explanation.edges)) == len(explanation.edges) <= MOST_EDGES and all(
        sum(bool(re.search(rf"(?<!\w){re.escape(concept)}(?!\w)", text.lower())) for concept in explanation.concepts)
        >= 2
        for text in (given.belief, given.argument)
    )


def measure_explanation(
    given: Argument, predicted: Explanation, gold: Explanation, relations: Collection[str], gated: bool
) -> Measurement:
    predicted, gold = predicted.lowered(), gold.lowered()
    result = Measurement({"stca": 0.0, "stca_strict": 0.0, "concept_f1": 0.0, "ged": 1.0})
    if gated and predicted.stance != gold.stance:
        return Measurement(result.statistics, ["wrong_stance"])
    result.statistics["concept_f1"] = overlap(set(predicted.concepts), set(gold.concepts))[2]
    if broken := broken_rules(given, predicted, relations):
        return Measurement(result.statistics, [f"stca_{rule}" for rule in broken] if predicted.edges else [])
    ours, theirs = predicted.to_networkx(), gold.to_networkx()
    scale = len(theirs) + theirs.number_of_edges() + _GED_MARGIN
    result.statistics.update(stca=1.0, stca_strict=float(_is_strict(given, predicted)))
    # A graph that is larger than the gold one by the whole scale is at the cap, and needs no search.
    if len(ours) + ours.number_of_edges() - (scale - _GED_MARGIN) < scale:
        edits = graph_edit_distance(ours, theirs, labels=True)
        result.statistics["ged"] = min(edits.distance / scale, 1.0)
        result.flags += [] if edits.exact else ["ged_upper_bound"]
    return result
