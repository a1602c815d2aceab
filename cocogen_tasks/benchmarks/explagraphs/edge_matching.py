"""G-BERTScore: the best one-to-one matching of two explanations' edges by BERTScore (Zhang et al. 2020)."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from scipy.optimize import linear_sum_assignment

from cocogen_tasks.benchmarks.base import LearnedMetric
from cocogen_tasks.benchmarks.classifier import device
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.core.errors import require_extra
from cocogen_tasks.core.metric import harmonic_mean
from cocogen_tasks.core.structures import Example

_ROBERTA_LAYERS = {24: "roberta-large", 12: "roberta-base"}


def scorer(name: str) -> LearnedMetric:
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
