"""The files that are only ever appended to: each model's answers, and what users' comparers have said."""

import hashlib
import json
import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock, Timeout

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.with_fields import judgements_of
from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_own_lines
from cocogen_tasks.files.text import numbered_lines, write_text
from cocogen_tasks.runs.models import FUNCTION, Model
from cocogen_tasks.store import FOLDER
from cocogen_tasks.upgrading import VERSIONS, upgraded

logger = logging.getLogger(__name__)
_START, _KEY_LENGTH = b'{"key": "', 32


def key_of_request(prompt: Any, settings: Mapping[str, Any], sample: Any) -> str:
    """Names a request by all that can shape its answer. `sample` tells apart the draws of one sampled request.

    The order within a setting counts, since that of a schema's fields shapes the answer.
    """
    sent = sorted((name, json.dumps(value, default=str)) for name, value in settings.items() if not is_secret(name))
    return hashlib.sha256(json.dumps([prompt, sent, sample]).encode()).hexdigest()[:_KEY_LENGTH]


def key_of_model(model: Model) -> str:
    """Names a model in the store. A function is known by its code, wherever its file is."""
    if model.backend == FUNCTION:
        return digest(PurePath(model.name).name, model.weights, model.instance)
    return digest(vars(model))


class Answers:
    """The file of one model's answers."""

    def __init__(self, output: Path, model: Model) -> None:
        self._model, self.path = model, output / FOLDER / "answers" / f"{key_of_model(model)}.jsonl"
        #: Where in the file each answer starts, and where its last line does.
        self._places: dict[str, int] = {}
        self._last = 0
        #: Exceptions are no answers. They are remembered only until the command ends, so that the next asks again.
        self._failures: dict[str, tuple[str, Reply]] = {}
        self._using = threading.Lock()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lets one command at a time ask the model, so that two never send the same request."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            logger.warning("Waiting for another run of %s in %s.", self._model.name, self.path.parents[2])
            lock.acquire()
        try:
            if not self.path.exists():
                write_text(self.path, json.dumps({"format_version": VERSIONS["answers"], "model": vars(self._model)}))
            yield
        finally:
            lock.release()

    @property
    def is_empty(self) -> bool:
        self.find(())
        return not self._places

    def add(self, key: str, text: str, reply: Reply) -> None:
        """Appends an answer. A line starts with its line break, so one that a kill has cut short spoils no other."""
        with self._using:
            if reply.error:
                self._failures[key] = text, reply
                return
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps({'key': key, 'text': text, 'reply': reply.to_json()})}")

    def find(self, keys: Iterable[str]) -> dict[str, tuple[str, Reply]]:
        """Gives the answers that there are to these requests. A damaged one is not there."""
        found = {}
        with self._using, suppress(FileNotFoundError), self.path.open("rb") as file:
            if not self._last:
                upgraded("answers", next(read_own_lines(self.path), {}), self.path)
            place = file.seek(self._last)
            for line in file:
                if line.startswith(_START):
                    self._places[line[len(_START) :][:_KEY_LENGTH].decode(errors="replace")] = place
                self._last, place = place, place + len(line)
            for key in keys:
                if key in self._failures:
                    found[key] = self._failures[key]
                elif key in self._places:
                    file.seek(self._places[key])
                    with suppress(ValueError, LookupError, TypeError):
                        kept = json.loads(file.readline())
                        found[key] = kept["text"], Reply(**kept["reply"])
        return found


class JudgementFile:
    """The file of what users' comparers have said. It holds checksums of the pairs, and none of their text."""

    def __init__(self, output: Path) -> None:
        self._path = output.absolute() / FOLDER / "judgements.jsonl"

    def lend_to(self, benchmark: AnyBenchmark) -> None:
        """Tells a benchmark what has been judged, and writes nothing."""
        if judgements := judgements_of(benchmark):
            judgements.known.update(self._read())

    @contextmanager
    def keeping(self, benchmarks: Iterable[AnyBenchmark]) -> Iterator[None]:
        """Tells benchmarks what has been judged, and meanwhile stores each of their judgements as it is made."""
        every = set(filter(None, map(judgements_of, benchmarks)))
        for judgements in every:
            stored = self._read()
            for key in judgements.known.keys() - stored.keys():  # a notebook may have made them for another folder
                self._add(key, judgements.known[key])
            judgements.known.update(stored)
            judgements.keep = self._add
        try:
            yield
        finally:
            for judgements in every:
                judgements.keep = None

    def _add(self, key: str, is_same: bool) -> None:
        """Appends a judgement. A line starts with its line break, so one that a kill has cut short spoils no other."""
        if not self._path.exists():
            write_text(self._path, json.dumps({"format_version": VERSIONS["judgements"]}))
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps([key, is_same])}")

    def _read(self) -> dict[str, bool]:
        if not self._path.exists():
            return {}
        upgraded("judgements", next(read_own_lines(self._path), {}), self._path)
        found: dict[str, bool] = {}
        for _, line in numbered_lines(self._path):
            with suppress(ValueError):  # the first line, and any that was cut short
                key, is_same = json.loads(line)
                found.setdefault(key, is_same)
        return found
