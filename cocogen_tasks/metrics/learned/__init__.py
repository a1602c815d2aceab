"""Metrics that need a neural model. Nothing here is imported until one is asked for."""

from collections.abc import Callable, Sequence
from typing import Any

from cocogen_tasks.structures import Example

#: Scores (example, predicted structure) pairs, all in one call so that it can batch them.
Scorer = Callable[[Sequence[tuple[Example[Any, Any], Any]]], list[float]]


def load_scorer(metric: str, model: str) -> Scorer:
    from cocogen_tasks.errors import CocogenError
    from cocogen_tasks.metrics.learned import bleurt, edge_matching, stance

    loaders: dict[str, Callable[[str], Scorer]] = {
        "bleurt": bleurt.scorer,
        "g_bs": edge_matching.scorer,
        "seca": lambda name: stance.correctness(stance.official_judge(name, stance.VERDICTS), as_sentences=False),
        "ea": lambda name: stance.importance(stance.official_judge(name, stance.VERDICTS[:2])),
        "seca_nli": lambda name: stance.correctness(stance.inference_judge(name), as_sentences=True),
        "ea_nli": lambda name: stance.importance(stance.inference_judge(name)),
    }
    try:
        return loaders[metric](model)
    except (OSError, ValueError) as error:
        raise CocogenError(
            f"Cannot load {model!r} for {metric}: {error}\nName a model or a folder with cocogen_{metric}_model."
        ) from None
