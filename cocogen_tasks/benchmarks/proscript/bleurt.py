"""BLEURT (Sellam et al. 2020) between the texts of two scripts, from bleurt-pytorch's checkpoints."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import transformers

from cocogen_tasks.benchmarks.base import LearnedMetric
from cocogen_tasks.benchmarks.classifier import PairClassifier, whole
from cocogen_tasks.benchmarks.proscript.metrics import script_text
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Example


def scorer(name: str) -> LearnedMetric:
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
    """All but the BLEURT-20 checkpoints are BERT under another name."""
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
