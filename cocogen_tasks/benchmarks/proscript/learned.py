"""proScript's metrics that need a model: BLEURT (Sellam et al. 2020), `step_f1` and `order_f1`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import networkx as nx
import numpy as np
import torch
import transformers
from scipy.optimize import linear_sum_assignment

from cocogen_tasks.benchmarks.base import LearnedMetric
from cocogen_tasks.benchmarks.classifier import BATCH, PairClassifier, device, whole
from cocogen_tasks.benchmarks.proscript.metrics import script_text, words
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Vector, harmonic_mean
from cocogen_tasks.core.structures import Example


def bleurt_scorer(name: str) -> LearnedMetric:
    classifier = _load(name)

    def score(answers: Sequence[tuple[Example[Goal, Script], Script]]) -> list[float]:
        pairs = [(script_text(example.gold), script_text(predicted)) for example, predicted in answers]
        return [float(logits[0]) for logits in classifier.logits(pairs)]

    return score


@cache
def _load(name: str) -> PairClassifier:
    try:
        return load_with_bleurt_pytorch(name)
    except ImportError:  # it is an extra, and its release 0.0.1 does not import under transformers 5
        return load_as_bert(name)


def load_with_bleurt_pytorch(name: str) -> PairClassifier:
    import bleurt_pytorch

    loaded = bleurt_pytorch.BleurtForSequenceClassification.from_pretrained(name, output_loading_info=True)
    return _classifier(name, whole(name, loaded), bleurt_pytorch.BleurtTokenizer.from_pretrained(name))


def load_as_bert(name: str) -> PairClassifier:
    """Loads a BLEURT checkpoint as a BERT model, which all but those of BLEURT-20 are."""
    settings, _ = transformers.BertConfig.get_config_dict(name)
    if settings.get("model_type") not in ("bleurt", "bert"):
        raise CocogenError("it is not a BLEURT checkpoint.")
    if settings.pop("embedding_size", None) is not None:
        raise CocogenError(
            "BLEURT-20 is not a BERT model and needs bleurt-pytorch, which works with transformers 4 only. "
            'In an environment of its own, run: pip install ".[bleurt]" "transformers<5". Then use `cocogen score`.'
        )
    config = transformers.BertConfig(**settings | {"model_type": "bert", "num_labels": 1})
    loaded = transformers.BertForSequenceClassification.from_pretrained(
        name, config=config, key_mapping={r"^bleurt\.": "bert."}, output_loading_info=True
    )
    return _classifier(name, whole(name, loaded), transformers.BertTokenizerFast.from_pretrained(name))


def _classifier(name: str, model: Any, tokenizer: Any) -> PairClassifier:
    # The checkpoints named -128 were trained on 128 tokens, and the original scorer cuts their input there.
    trained = 128 if name.rstrip("/").endswith("-128") else model.config.max_position_embeddings
    return PairClassifier(model, tokenizer, min(trained, tokenizer.model_max_length))


#: WorFBench's rule (Qiao et al. 2025), for all-mpnet-base-v2.
LEAST_COSINE = 0.6
_SMALL_WORDS = frozenset(words("a an the some to of my your"))


class _Embeddings:
    """The mean of a text's token vectors, as the sentence-transformers models of this kind take it."""

    def __init__(self, name: str) -> None:
        self._model = transformers.AutoModel.from_pretrained(name).to(device()).eval()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._known: dict[str, Vector] = {}

    def prepare(self, texts: Sequence[str]) -> None:
        new = sorted(set(map(_plain, texts)) - self._known.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            encoded = self._tokenizer(batch, padding=True, truncation=True, max_length=128, return_tensors="pt")
            with torch.inference_mode():
                vectors = self._model(**encoded.to(self._model.device)).last_hidden_state
            sums = (vectors * encoded["attention_mask"][..., None]).sum(1).double()
            self._known.update(zip(batch, torch.nn.functional.normalize(sums).cpu().numpy(), strict=True))

    def cosines(self, a: Sequence[str], b: Sequence[str]) -> Any:
        rows, columns = (np.array([self._known[_plain(text)] for text in side]) for side in (a, b))
        return np.round(rows @ columns.T, 5)  # so that the batch that a text was in decides no match


_load_embeddings = cache(_Embeddings)


def _plain(step: str) -> str:
    """Drops the capitals and the full stop, which only some formats keep."""
    return step.lower().strip().removesuffix(".")


def meaning_scorer(metric: str, model: str) -> LearnedMetric:
    embeddings = _load_embeddings(model)

    def score(answers: Sequence[tuple[Example[Goal, Script], Script]]) -> list[float]:
        embeddings.prepare(
            [text for example, script in answers for text in (example.input.text, *example.gold.steps, *script.steps)]
        )
        return [
            _scores(embeddings, example.input.text, predicted, example.gold)[metric] for example, predicted in answers
        ]

    return score


def _own_steps(goal: str, script: Script) -> list[int]:
    """Lists the steps that do not repeat all of the goal's words, since any answer can copy those."""
    needed = set(words(goal)) - _SMALL_WORDS
    return [index for index, step in enumerate(script.steps) if not (needed and needed <= set(words(step)))]


def _scores(embeddings: _Embeddings, goal: str, predicted: Script, gold: Script) -> dict[str, float]:
    ours, theirs = _own_steps(goal, predicted), _own_steps(goal, gold)
    if not _ordered_pairs(gold, theirs):  # nothing would be left to get right
        ours, theirs = list(range(len(predicted.steps))), list(range(len(gold.steps)))
    if not ours:
        return {"step_f1": 0.0, "order_f1": 0.0}
    our_steps, gold_steps = [predicted.steps[index] for index in ours], [gold.steps[index] for index in theirs]
    cosines = embeddings.cosines(our_steps, gold_steps)
    # Two steps must be nearer to each other than either is to the goal, or any verb before the goal's object would
    # match the steps on that topic.
    to_goal = np.maximum(embeddings.cosines(our_steps, [goal]), embeddings.cosines([goal], gold_steps))
    is_match = cosines >= np.clip(to_goal, LEAST_COSINE, 0.99)
    # The most matches, then the nearest, and among equal steps those in the same place.
    apart = abs(np.subtract.outer(range(len(ours)), range(len(theirs))))
    rows, columns = linear_sum_assignment(is_match * (len(theirs) + cosines - 1e-8 * apart), maximize=True)
    matches = {ours[row]: theirs[column] for row, column in zip(rows, columns, strict=True) if is_match[row, column]}
    our_pairs, gold_pairs = _ordered_pairs(predicted, ours), _ordered_pairs(gold, theirs)
    # Two steps on a cycle are in no order.
    right = sum((matches.get(a), matches.get(b)) in gold_pairs and (b, a) not in our_pairs for a, b in our_pairs)
    return {
        "step_f1": harmonic_mean(len(matches) / len(ours), len(matches) / len(theirs)),
        "order_f1": harmonic_mean(right / len(our_pairs), right / len(gold_pairs)) if right else 0.0,
    }


def _ordered_pairs(script: Script, among: Sequence[int]) -> set[tuple[int, int]]:
    graph, kept = script.to_networkx(), set(among)
    return {(a, b) for a in among for b in nx.descendants(graph, a) & kept}
