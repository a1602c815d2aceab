"""Each query's nearest training examples, by the embeddings of their inputs."""

import hashlib
import io
import json
import logging
import re
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError, require_extra
from cocogen_tasks.files import sources
from cocogen_tasks.files.checksums import checksum_of_files, model_files
from cocogen_tasks.files.text import write_bytes
from cocogen_tasks.prompting.shots import Shot

#: Two inputs are near duplicates from this share of common words. Unlike a cosine, it means the same for any encoder.
NEAR_DUPLICATE = 0.8


logger = logging.getLogger(__name__)
Embeddings = NDArray[np.float32]
FORMAT_VERSION = 1
_PROBE = "Boil water, then steep the leaves."
_LEAST_CACHED = 32


def load_model(name: str) -> Any:
    require_extra("sentence_transformers", "retrieval", "Retrieval")
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise CocogenError(f"Cannot load the encoder {name!r}: {error}") from None


def load_encoder(name: str) -> "Encoder":
    return _load_encoder(name, checksum_of_files(model_files(Path(name), nested=True)))


@cache
def _load_encoder(name: str, _checksum: str | None) -> "Encoder":
    return Encoder(load_model(name))


class Encoder:
    def __init__(self, model: Any) -> None:
        self.model = model
        # A name would not do: a folder may be trained again, and a hub's model may be updated.
        self.fingerprint = hashlib.sha256(self._encode([_PROBE]).tobytes()).hexdigest()

    def _encode(self, texts: Sequence[str]) -> Embeddings:
        shown = len(texts) > _LEAST_CACHED
        return np.asarray(self.model.encode(list(texts), normalize_embeddings=True, show_progress_bar=shown))

    def embed(self, texts: Sequence[str]) -> Embeddings:
        """Unit vectors, one row a text. A cached file that is damaged is computed again."""
        if len(texts) < _LEAST_CACHED:
            return self._encode(texts)
        key = hashlib.sha256(json.dumps([self.fingerprint, list(texts)]).encode()).hexdigest()
        path = sources.cache_folder() / "embeddings" / f"{key}.npz"
        with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile), np.load(path) as cached:
            if cached["format_version"] == FORMAT_VERSION:
                return np.asarray(cached["embeddings"])
        embeddings, content = self._encode(texts), io.BytesIO()
        np.savez(content, format_version=FORMAT_VERSION, embeddings=embeddings)
        try:
            write_bytes(path, content.getvalue())
        except CocogenError as error:
            logger.warning("%s The embeddings are not cached.", error)
        return embeddings


class Retriever:
    def __init__(
        self,
        benchmark: AnyBenchmark,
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


def _identity(benchmark: AnyBenchmark, given: Any) -> str:
    """Equal for the same input, case and a final full stop aside."""
    return " ".join(benchmark.title(given).casefold().split()).rstrip(".")


def count_same_inputs(benchmark: AnyBenchmark, pool: Sequence[Shot], queries: Sequence[Shot]) -> dict[str, int]:
    """How many queries have their input among the training examples, and how many distinct inputs those are."""
    known = {_identity(benchmark, example.input) for example in pool}
    recurring = [text for query in queries if (text := _identity(benchmark, query.input)) in known]
    return {"queries": len(recurring), "inputs": len(set(recurring))}
