"""The file of what users' comparers have said. It holds checksums of the pairs, and none of their text."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.with_fields import judgements_of
from cocogen_tasks.files.records import read_own_lines
from cocogen_tasks.files.text import numbered_lines, write_text
from cocogen_tasks.store import FOLDER
from cocogen_tasks.upgrading import VERSIONS, upgraded


class JudgementFile:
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
        """A line starts with its line break, so one that a kill has cut short spoils no other."""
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
