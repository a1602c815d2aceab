"""Checksums of settings, and of the folders that hold a model."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files import sources
from cocogen_tasks.files.text import read_text, write_text

#: What lies beside weights and does not shape an answer.
_NOT_THE_MODEL = (
    *(".*", "*.md", "*.log", "*.html", "*.jsonl", "*.csv", "*.tsv", "*.yaml", "*.png", "*.pdf"),
    *("results*.json", "baseline*.json", "optimizer*", "scheduler*", "rng_state*", "trainer_state.json", "events.out*"),
)
_LEAST_REMEMBERED = 64 * 1024**2


def frozen(*parts: Any) -> str:
    return json.dumps(parts, sort_keys=True, default=str)


def digest(*parts: Any) -> str:
    return hashlib.sha256(frozen(*parts).encode()).hexdigest()[:10]


def model_files(path: Path, nested: bool = False) -> list[Path]:
    """Lists the files that make up a local model.

    Subfolders count only if `nested`: those of an encoder are parts of it, and those of a checkpoint are other
    checkpoints.
    """
    with suppress(OSError, ValueError):  # a hub's name, or text that is no path at all
        if path.is_file():
            return [path]
        found = path.rglob("*") if nested else path.iterdir()
        return sorted(file for file in found if file.is_file() and not any(map(file.match, _NOT_THE_MODEL)))
    return []


def checksum_of_files(files: Iterable[Path]) -> str | None:
    """Hashes the names and content of files, so that a copy has the same checksum. Gives None for no files."""
    found = [(file.name, _checksum(file)) for file in files]
    return digest(found) if found else None


def _checksum(file: Path) -> str:
    """Hashes one file. The hash of a large file is remembered by its inode and times, so it is read only once."""
    status = file.stat()
    if status.st_size < _LEAST_REMEMBERED:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    stamp = digest(file.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = sources.cache_folder() / "checksums-v1" / stamp
    with suppress(CocogenError):
        return read_text(note)
    content = hashlib.sha256()
    with file.open("rb") as opened:
        while chunk := opened.read(1024**2):
            content.update(chunk)
    with suppress(CocogenError):
        write_text(note, content.hexdigest())
    return content.hexdigest()
