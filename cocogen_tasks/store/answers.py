"""One model's answers. Each is appended once, under its request, and is never changed or deleted."""

import hashlib
import json
import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock, Timeout

from cocogen_tasks.core.redaction import is_secret
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import read_own_lines
from cocogen_tasks.files.text import write_text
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
    """A function is known by its code, wherever its file is and however its answers are read."""
    if model.backend == FUNCTION:
        return digest(PurePath(model.name).name, model.weights, model.instance)
    return digest(vars(model))


class Answers:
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
        """A line starts with its line break, so one that a kill or a full disk has cut short spoils no other."""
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
