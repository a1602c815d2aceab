"""Whole files as text."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from cocogen_tasks.core import limits
from cocogen_tasks.core.errors import CocogenError


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if (size := path.stat().st_size) > limits.FILE_BYTES:
            raise CocogenError(f"{path} has {size:,} bytes, and the limit is {limits.FILE_BYTES:,}.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise CocogenError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise CocogenError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    with _opened(path) as file:
        return file.read()


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yields each line that is not blank, with its number."""
    with _opened(path) as file:
        yield from ((number, line.removesuffix("\n")) for number, line in enumerate(file, 1) if line.strip())


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="replace"))


def write_without_overwriting(texts: Mapping[Path, str], objection: str) -> None:
    """Writes several files. If one holds something else, it writes none, and raises `objection` about that file."""
    if other := next((path for path, text in texts.items() if path.exists() and read_text(path) != text), None):
        raise CocogenError(f"{other} {objection}. Give another folder.")
    for path, text in texts.items():
        write_text(path, text)


def write_lines(path: Path, records: Iterable[Any]) -> None:
    """Writes JSON Lines."""
    write_text(path, "".join(f"{json.dumps(record, ensure_ascii=False, default=str)}\n" for record in records))


def write_bytes(path: Path, content: bytes) -> None:
    """Replaces the file in one step, so that a kill or a full disk leaves what was there before."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise CocogenError(f"Cannot write {path}: {error.strerror}.") from None
