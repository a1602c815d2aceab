"""A model that reads a pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Vector

BATCH = 32
TextPair = tuple[str, str]


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def whole(name: str, loaded: tuple[Any, dict[str, Any]]) -> Any:
    """Gives a loaded model, and refuses one for which transformers has had to make up weights."""
    model, report = loaded
    if missing := sorted(report["missing_keys"]):
        raise CocogenError(f"{name} is not a trained classifier: it has no {missing[0]}.")
    return model


@dataclass
class PairClassifier:
    model: Any
    tokenizer: Any
    most_tokens: int
    _logits: dict[TextPair, Vector] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.model.to(device()).eval()

    def logits(self, pairs: Sequence[TextPair]) -> list[Vector]:
        """Gives each pair's logits. A pair that was seen before is not computed again."""
        new = sorted(set(pairs) - self._logits.keys(), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        for start in tqdm(range(0, len(new), BATCH), desc="Scoring", unit="batch", disable=len(new) <= BATCH):
            batch = new[start : start + BATCH]
            encoded = self.tokenizer(
                [first for first, _ in batch],
                [second for _, second in batch],
                padding=True,
                truncation=True,
                max_length=self.most_tokens,
                split_special_tokens=True,  # a `</s>` that a model wrote is text
                return_tensors="pt",
            )
            with torch.inference_mode():
                logits = self.model(**encoded.to(self.model.device)).logits
            self._logits.update(zip(batch, np.asarray(logits.double().cpu()), strict=True))
        return [self._logits[pair] for pair in pairs]


@cache
def load_classifier(name: str, most_tokens: int) -> PairClassifier:
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained(name, output_loading_info=True)
    return PairClassifier(whole(name, loaded), transformers.AutoTokenizer.from_pretrained(name), most_tokens)
