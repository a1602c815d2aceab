"""Each query's nearest training examples, by the embeddings of their inputs."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks import Benchmark
from cocogen_tasks.prompting.choice import Shot
from cocogen_tasks.prompting.encoder import Encoder

#: Two inputs are near duplicates from this share of common words. Unlike a cosine, it means the same for any encoder.
NEAR_DUPLICATE = 0.8


class Retriever:
    def __init__(
        self,
        benchmark: Benchmark[Any, Any],
        encoder: Encoder,
        pool: Sequence[Shot],
        queries: Sequence[Shot],
        *,
        distinct: bool,
        same_input: bool,
    ) -> None:
        """`distinct` passes over near duplicates of a nearer neighbour, and `same_input` admits the query's input."""
        self._encoder, self._pool, self._distinct, self._same_input = encoder, pool, distinct, same_input
        self._benchmark = benchmark
        self._embeddings = encoder.embed([benchmark.input_text(example.input) for example in pool])
        self._identities = [_identity(benchmark, example.input) for example in pool]
        self._words = [set(re.findall(r"\w+", benchmark.input_text(example.input).casefold())) for example in pool]
        texts = [benchmark.input_text(query.input) for query in queries]
        self._queries = dict(zip(texts, encoder.embed(texts), strict=True)) if texts else {}

    def nearest(self, given: Any, count: int, admits: Callable[[Shot], bool]) -> list[Shot]:
        """The nearest first. Those for a lower count are the first of them."""
        if (text := self._benchmark.input_text(given)) not in self._queries:
            self._queries[text] = self._encoder.embed([text])[0]
        # Rounded, so that equal inputs tie, and then stand in the order of the data.
        order = np.argsort(-np.round(self._embeddings @ self._queries[text], 5), kind="stable")
        itself = None if self._same_input else _identity(self._benchmark, given)
        chosen: list[int] = []
        duplicates: list[int] = []
        for index in order:
            if len(chosen) == count:
                break
            if self._identities[index] != itself and admits(self._pool[index]):
                repeats = self._distinct and any(self._are_alike(index, other) for other in chosen)
                (duplicates if repeats else chosen).append(index)
        return [self._pool[index] for index in (chosen + duplicates)[:count]]

    def _are_alike(self, a: int, b: int) -> bool:
        return len(self._words[a] & self._words[b]) >= NEAR_DUPLICATE * len(self._words[a] | self._words[b])


def _identity(benchmark: Benchmark[Any, Any], given: Any) -> str:
    """Equal for the same input, case and a final full stop aside."""
    return " ".join(benchmark.title(given).casefold().split()).rstrip(".")


def count_same_inputs(benchmark: Benchmark[Any, Any], pool: Sequence[Shot], queries: Sequence[Shot]) -> dict[str, int]:
    """How many queries have their input among the training examples, and how many distinct inputs those are."""
    known = {_identity(benchmark, example.input) for example in pool}
    recurring = [text for query in queries if (text := _identity(benchmark, query.input)) in known]
    return {"queries": len(recurring), "inputs": len(set(recurring))}
