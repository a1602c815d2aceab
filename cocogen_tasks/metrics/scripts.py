"""proScript's metrics: the edges, the text and the shape of a script."""

from functools import cache, lru_cache
from typing import Any

import networkx as nx

from cocogen_tasks.metrics.base import Measurement, Metric, Vector, overlap
from cocogen_tasks.metrics.edit_distance import graph_edit_distance
from cocogen_tasks.metrics.words import stem
from cocogen_tasks.structures import Script

EDGE_METRICS = (Metric("edge_precision"), Metric("edge_recall"), Metric("edge_f1"))


def measure_edges(predicted: Script, gold: Script) -> Measurement:
    values = overlap(set(predicted.edges), set(gold.edges))
    return Measurement({metric.name: value for metric, value in zip(EDGE_METRICS, values, strict=True)})


def script_text(script: Script) -> str:
    """The steps in topological order, with ties by listed position, so that the order of edges does not matter."""
    try:
        order = list(nx.lexicographical_topological_sort(script.to_networkx()))
    except nx.NetworkXUnfeasible:
        order = list(range(len(script.steps)))
    return " ".join(script.steps[index].lower().removesuffix(".") + "." for index in order if script.steps[index])


def corpus_bleu(totals: Vector, _count: int) -> float:
    counts = [round(total) for total in totals]
    return float(_bleu().compute_bleu(counts[2:6], counts[6:], counts[0], counts[1], smooth_method="exp").score)


SCRIPT_METRICS = (
    Metric("bleu", corpus=corpus_bleu),
    Metric("rouge_l"),
    Metric("ged", "lower"),
    Metric("iso"),
    Metric("nodes", "nearer"),
    Metric("edges", "nearer"),
    Metric("degree", "nearer"),
)


def graph_sizes(script: Script) -> dict[str, float]:
    nodes, edges = len(script.steps), len(set(script.edges))
    return {"nodes": float(nodes), "edges": float(edges), "degree": 2 * edges / nodes if nodes else 0.0}


def measure_script(predicted: Script, gold: Script) -> Measurement:
    text, reference = script_text(predicted), script_text(gold)
    bleu = _bleu().corpus_score([text], [[reference]])
    distance, exact, isomorphic = _compare_shapes(_shape(predicted), _shape(gold))
    return Measurement(
        {
            "bleu": [float(count) for count in (bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals)],
            "rouge_l": float(_rouge().score(reference, text)["rougeL"].fmeasure),
            "ged": float(distance),
            "iso": float(isomorphic),
            **graph_sizes(predicted),
        },
        [] if exact else ["ged_upper_bound"],
    )


def _shape(script: Script) -> Script:
    return Script(("",) * len(script.steps), tuple(sorted(script.edges)))


@lru_cache(maxsize=4096)  # most scripts are chains
def _compare_shapes(predicted: Script, gold: Script) -> tuple[int, bool, bool]:
    a, b = predicted.to_networkx(), gold.to_networkx()
    result = graph_edit_distance(a, b)
    if not result.exact and nx.is_isomorphic(a, b):
        return 0, True, True
    return result.distance, result.exact, result.distance == 0


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(force=True)


@cache
def _rouge() -> Any:
    from rouge_score import rouge_scorer, tokenize

    class Tokenizer:
        """rouge-score's own, with a stemmer that remembers: stemming is otherwise most of the time of scoring."""

        stem = staticmethod(stem)

        def tokenize(self, text: str) -> list[str]:
            return list(tokenize.tokenize(text, self))

    return rouge_scorer.RougeScorer(["rougeL"], tokenizer=Tokenizer())
