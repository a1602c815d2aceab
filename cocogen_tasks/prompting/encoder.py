"""Sentence embeddings, cached on disk by model and texts."""

import hashlib
import io
import json
import logging
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cocogen_tasks.core.errors import CocogenError, require_extra
from cocogen_tasks.files import sources
from cocogen_tasks.files.checksums import checksum_of_files, model_files
from cocogen_tasks.files.text import write_bytes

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
