"""Each query's nearest training examples, by the words of their inputs or by their embeddings."""

import hashlib
import io
import json
import logging
import re
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError, require_extra
from cocogen_tasks.core.options import BM25
from cocogen_tasks.core.words import split_words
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
    require_extra("sentence_transformers", "retrieval", "An encoder, unlike --retriever bm25,")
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
        """Gives a unit vector for each text. A cached file that is damaged is computed again."""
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


#: From a text to how like it each text of a pool is.
Likeness = Callable[[str], Embeddings]


def _by_meaning(encoder: Encoder, texts: Sequence[str], queries: Sequence[str]) -> Likeness:
    """Compares embeddings. Those of the `queries` are made at once, which is quicker."""
    embeddings = encoder.embed(texts)
    known = dict(zip(queries, encoder.embed(queries), strict=True)) if queries else {}
    embed_one = lru_cache(maxsize=10_000)(lambda text: encoder.embed([text])[0])  # a row's shots are sought often
    return lambda text: embeddings @ (known[text] if text in known else embed_one(text))


def _by_words(texts: Sequence[str]) -> Likeness:
    """Compares words with BM25, which needs no model. Its settings are spelt out, so that no release changes them."""
    import bm25s

    logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG
    index = bm25s.BM25(k1=1.5, b=0.75, method="lucene")
    index.index([split_words(text.casefold()) or [" "] for text in texts], show_progress=False)
    return lambda text: index.get_scores_from_ids(index.get_tokens_ids(split_words(text.casefold())))


@dataclass(frozen=True)
class Pool:
    """The inputs of the examples that shots are retrieved from, and the rules of retrieving. It is plain data."""

    #: `bm25`, or an encoder's name.
    retriever: str
    texts: list[str]
    #: Whether a near duplicate of a nearer shot is passed over.
    is_distinct: bool
    #: If a shot with the query's own input is passed over, what each input is known by.
    identities: list[str] | None

    @classmethod
    def of(
        cls, benchmark: AnyBenchmark, shots: Sequence[Shot], retriever: str, is_distinct: bool, same_input: bool
    ) -> "Pool":
        identities = None if same_input else [_identity(benchmark, shot.input) for shot in shots]
        return cls(retriever, [benchmark.input_text(shot.input) for shot in shots], is_distinct, identities)


class Retriever:
    def __init__(
        self, benchmark: AnyBenchmark, pool: Pool, queries: Sequence[Shot] = (), encoder: Encoder | None = None
    ) -> None:
        """Indexes the pool. `encoder` takes the place of the one that the pool names."""
        self._benchmark, self.pool = benchmark, pool
        self._words = [set(re.findall(r"\w+", text.casefold())) for text in pool.texts]
        if pool.retriever == BM25 and not encoder:
            self._likeness = _by_words(pool.texts)
        else:
            texts = [benchmark.input_text(query.input) for query in queries]
            self._likeness = _by_meaning(encoder or load_encoder(pool.retriever), pool.texts, texts)

    def nearest(self, given: Any, count: int, admits: Callable[[int], bool] = lambda at: True) -> list[int]:
        """Gives the positions of an input's shots in the pool, the nearest first. A lower count gives the first."""
        # Rounded, so that equal inputs tie, and then stand in the order of the data.
        order = np.argsort(-np.round(self._likeness(self._benchmark.input_text(given)), 5), kind="stable")
        identities, itself = self.pool.identities, _identity(self._benchmark, given)
        chosen: list[int] = []
        duplicates: list[int] = []
        for at in map(int, order):
            if len(chosen) == count:
                break
            if not (identities and identities[at] == itself) and admits(at):
                repeats = self.pool.is_distinct and any(self._are_alike(at, other) for other in chosen)
                (duplicates if repeats else chosen).append(at)
        return (chosen + duplicates)[:count]

    def _are_alike(self, a: int, b: int) -> bool:
        return len(self._words[a] & self._words[b]) >= NEAR_DUPLICATE * len(self._words[a] | self._words[b])


def _identity(benchmark: AnyBenchmark, given: Any) -> str:
    """Gives a text that is equal for the same input, whatever its case and its final full stop."""
    return " ".join(benchmark.title(given).casefold().split()).rstrip(".")


def count_same_inputs(benchmark: AnyBenchmark, pool: Sequence[Shot], queries: Sequence[Shot]) -> dict[str, int]:
    """Counts the queries whose input is among the training examples, and how many inputs those are."""
    known = {_identity(benchmark, example.input) for example in pool}
    recurring = [text for query in queries if (text := _identity(benchmark, query.input)) in known]
    return {"queries": len(recurring), "inputs": len(set(recurring))}
