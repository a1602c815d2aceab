"""proScript's metrics: the edges, the text and the shape of a script."""

from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.proscript.structures import Script
from cocogen_tasks.core.edit_distance import graph_edit_distance, steps_for_answer
from cocogen_tasks.core.metric import Measurement, Metric, Vector, overlap
from cocogen_tasks.core.words import spaced_out, split_words, stem

EDGE_METRICS = (
    Metric("edge_precision", about="The share of the predicted edges that are gold edges."),
    Metric("edge_recall", about="The share of the gold edges that were predicted."),
    Metric("edge_f1", about="F1 between the predicted and the gold edges of each script, averaged."),
)


def measure_edges(predicted: Script, gold: Script) -> Measurement:
    values = overlap(set(predicted.edges), set(gold.edges))
    return Measurement({metric.name: value for metric, value in zip(EDGE_METRICS, values, strict=True)})


def script_text(script: Script) -> str:
    """Writes the steps in topological order, with ties by position, so that the order of edges does not matter."""
    try:
        order = list(nx.lexicographical_topological_sort(script.to_networkx()))
    except nx.NetworkXUnfeasible:
        order = list(range(len(script.steps)))
    return " ".join(script.steps[index].lower().removesuffix(".") + "." for index in order if script.steps[index])


def corpus_bleu(totals: Vector, _count: int) -> float:
    counts = [round(total) for total in totals]
    return float(_bleu().compute_bleu(counts[2:6], counts[6:], counts[0], counts[1], smooth_method="exp").score)


def _size(name: str, what: str) -> Metric:
    about = f"{what}, best when near that of the gold scripts."
    return Metric(name, "nearer", about=about, of_gold=lambda script: graph_sizes(script)[name])


SCRIPT_METRICS = (
    Metric("bleu", corpus=corpus_bleu, scale=100, about="Corpus BLEU of the steps' text, from 0 to 100."),
    Metric("rouge_l", about="The longest sequence of words that the two scripts share, as an F-measure."),
    Metric("ged", "lower", about="The fewest edits of nodes and edges that give the gold graph's shape."),
    Metric("iso", about="The share of graphs that have the gold graph's shape."),
    _size("nodes", "The number of steps"),
    _size("edges", "The number of edges"),
    _size("degree", "The mean number of edges at a step"),
)


def graph_sizes(script: Script) -> dict[str, float]:
    nodes, edges = len(script.steps), len(set(script.edges))
    return {"nodes": float(nodes), "edges": float(edges), "degree": 2 * edges / nodes if nodes else 0.0}


def rouge_l(predicted: Script, gold: Script) -> float:
    return float(_rouge().score(script_text(gold), script_text(predicted))["rougeL"].fmeasure)


def measure_script(predicted: Script, gold: Script) -> Measurement:
    text, reference = script_text(predicted), script_text(gold)
    bleu = _bleu().corpus_score([spaced_out(text)], [[spaced_out(reference)]])
    distance, exact, isomorphic = compare_shapes(_shape(predicted), _shape(gold))
    return Measurement(
        {
            "bleu": [float(count) for count in (bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals)],
            "rouge_l": rouge_l(predicted, gold),
            "ged": float(distance),
            "iso": float(isomorphic),
            **graph_sizes(predicted),
        },
        [] if exact else ["ged_upper_bound"],
    )


def _shape(script: Script) -> Script:
    return Script(("",) * len(script.steps), tuple(sorted(script.edges)))


@lru_cache(maxsize=4096)  # most scripts are chains
def compare_shapes(predicted: Script, gold: Script) -> tuple[int, bool, bool]:
    a, b = predicted.to_networkx(), gold.to_networkx()
    result = graph_edit_distance(a, b, steps=steps_for_answer(a, b))
    if not result.exact and nx.is_isomorphic(a, b):
        return 0, True, True
    return result.distance, result.exact, result.distance == 0


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(force=True)


@cache
def _rouge() -> Any:
    from rouge_score import rouge_scorer

    return rouge_scorer.RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=words))


def words(text: str) -> list[str]:
    """Splits a text into rouge-score's stemmed tokens.

    Other scripts than Latin stay whole, since it would drop them.
    """
    from rouge_score import tokenize

    found: list[str] = []
    for part in [text] if text.isascii() else split_words(text.lower()):
        is_latin = max(part, default="") <= "\xff"
        found += tokenize.tokenize(part, SimpleNamespace(stem=stem)) if is_latin else [part]
    return found
