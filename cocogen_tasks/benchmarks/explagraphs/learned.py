"""ExplaGraphs' metrics that need a model: G-BERTScore, SeCA and EA (Saha et al. 2021)."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import transformers
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from cocogen_tasks.benchmarks.base import LearnedMetric
from cocogen_tasks.benchmarks.classifier import TextPair, device, load_classifier
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.core.errors import CocogenError, require_extra
from cocogen_tasks.core.metric import Vector, harmonic_mean
from cocogen_tasks.core.structures import Example

_ROBERTA_LAYERS = {24: "roberta-large", 12: "roberta-base"}


def edge_matching_scorer(name: str) -> LearnedMetric:
    bert_scorer = _load(name)
    known: dict[tuple[str, str], float] = {}

    def score(answers: Sequence[tuple[Example[Argument, Explanation], Explanation]]) -> list[float]:
        graphs = [(_edges(predicted), _edges(example.gold)) for example, predicted in answers]
        # bert-score embeds each distinct text of one call once.
        if new := sorted({pair for ours, gold in graphs for pair in product(set(ours), gold)} - known.keys()):
            f1 = bert_scorer.score([ours for ours, _ in new], [gold for _, gold in new])[2]
            known.update(zip(new, f1.tolist(), strict=True))
        values = []
        for ours, gold in graphs:
            likeness = np.array([[known[a, b] for b in gold] for a in ours])
            total = float(likeness[linear_sum_assignment(likeness, maximize=True)].sum())
            values.append(harmonic_mean(total / len(ours), total / len(gold)))
        return values

    return score


def _edges(explanation: Explanation) -> list[str]:
    return ["; ".join(edge) for edge in explanation.lowered().edges]


@cache
def _load(name: str) -> Any:
    require_extra("bert_score", "bertscore", "g_bs")
    from bert_score import BERTScorer
    from bert_score.utils import model2layers

    # bert-score knows the layer to read by a model's name alone, so a folder is told by its architecture.
    config = transformers.AutoConfig.from_pretrained(name)
    usual = _ROBERTA_LAYERS.get(config.num_hidden_layers) if config.model_type == "roberta" else Path(name).name
    layers = model2layers.get(name) or model2layers.get(usual, config.num_hidden_layers)
    return BERTScorer(model_type=name, num_layers=layers, device=device())


VERDICTS = ("support", "counter", "incorrect")
_INFERENCES = ("entailment", "contradiction", "neutral")

#: From (belief, evidence) pairs to probabilities in the order of VERDICTS.
PairClassifier = Callable[[Sequence[TextPair]], list[Vector]]
AnsweredExamples = Sequence[tuple[Example[Argument, Explanation], Explanation]]
EdgeTexts = tuple[str, ...]


def official_judge(name: str, labels: Sequence[str]) -> PairClassifier:
    classifier = load_classifier(name, 128)
    if (found := classifier.model.config.num_labels) != len(labels):
        raise CocogenError(f"it has {found} labels, and this metric needs {len(labels)}: {', '.join(labels)}.")
    return lambda pairs: [softmax(logits) for logits in classifier.logits(pairs)]


def inference_judge(name: str) -> PairClassifier:
    """Loads a model of natural language inference. The evidence is its premise, and the belief its hypothesis."""
    classifier = load_classifier(name, 256)
    labels = {label.lower(): int(index) for index, label in classifier.model.config.id2label.items()}
    if not labels.keys() >= set(_INFERENCES):
        raise CocogenError(f"its labels are {', '.join(labels)}, and this metric needs {', '.join(_INFERENCES)}.")
    order = [labels[label] for label in _INFERENCES]
    return lambda pairs: [softmax(logits)[order] for logits in classifier.logits([(b, a) for a, b in pairs])]


def correctness(judge: PairClassifier, as_sentences: bool) -> LearnedMetric:
    def score(answers: AnsweredExamples) -> list[float]:
        pairs = []
        for example, predicted in answers:
            edges = _depth_first(predicted)
            pairs.append(
                (
                    example.input.belief.lower(),
                    _sentences(edges) if as_sentences else Explanation(tuple(edges)).to_string(),
                )
            )
        verdicts = (VERDICTS[int(np.argmax(probabilities))] for probabilities in judge(pairs))
        return [float(verdict == example.gold.stance) for verdict, (example, _) in zip(verdicts, answers, strict=True)]

    return score


def importance(judge: PairClassifier) -> LearnedMetric:
    def score(answers: AnsweredExamples) -> list[float]:
        ablations = [_ablations(example.input, _depth_first(predicted)) for example, predicted in answers]
        judged = iter(judge([pair for pairs in ablations for pair in pairs]))
        values = []
        for (example, _), pairs in zip(answers, ablations, strict=True):
            with_all, *without_one = (next(judged)[VERDICTS.index(example.gold.stance)] for _ in pairs)
            values.append(float(np.mean([probability < with_all for probability in without_one])))
        return values

    return score


def _ablations(given: Argument, edges: list[EdgeTexts]) -> list[TextPair]:
    """Gives the whole explanation, and then the explanation without each edge in turn."""
    variants = [edges, *(edges[:index] + edges[index + 1 :] for index in range(len(edges)))]
    # As in the official script, the belief and the argument keep their case.
    return [(given.belief, f"{given.argument} {_sentences(kept)}") for kept in variants]


def _depth_first(explanation: Explanation) -> list[EdgeTexts]:
    graph = explanation.lowered().to_networkx()
    roots = [concept for concept, degree in graph.in_degree if degree == 0]
    return [(a, graph.edges[a, b]["label"], b) for a, b in nx.edge_dfs(graph, roots)]


def _sentences(edges: list[EdgeTexts]) -> str:
    return "".join(f"{' '.join(edge)}. " for edge in edges)
