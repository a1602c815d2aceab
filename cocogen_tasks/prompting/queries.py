"""Inputs that have no gold answer, and which benchmark each belongs to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record, has_columns, is_json, is_parquet, read_id, read_records
from cocogen_tasks.files.tables import field_name
from cocogen_tasks.files.text import numbered_lines

Benchmarks = Sequence[AnyBenchmark]


@dataclass(frozen=True)
class Query:
    benchmark: AnyBenchmark
    input: Any
    id: str | None = None


def as_query(given: Any, among: Benchmarks) -> Query:
    """Makes a query of a benchmark's own type, a record, or a text. It finds its benchmark `among` several."""
    if isinstance(given, Query):
        return given
    if isinstance(given, Mapping):
        given = {field_name(name): value for name, value in given.items() if value not in (None, "", [], ())}
    claiming = list(among) if len(among) == 1 else [benchmark for benchmark in among if benchmark.claims(given)]
    if len(claiming) != 1:
        kinds = "; ".join(
            dict.fromkeys(" and ".join(benchmark.input_fields) for benchmark in among if not has_fields(benchmark))
        )
        raise CocogenError(f"Give one of: {kinds}. If the fields fit several tasks, name one with --task.")
    (benchmark,) = claiming
    if isinstance(given, str):
        given = {benchmark.input_fields[0]: given}
    if isinstance(given, Mapping):
        return Query(benchmark, benchmark.read_input(dict(given)), read_id(given["id"]) if "id" in given else None)
    if not isinstance(given, benchmark.input_type):
        raise CocogenError(
            f"An input of {benchmark.name} is a mapping or a {benchmark.input_type.__name__}, not {given!r}."
        )
    return Query(benchmark, given)


def read_queries(path: Path, among: Benchmarks, defaults: Record) -> list[Query]:
    """Reads records, or a text on each line of a `.txt` file. `defaults` stand for the fields that one lacks."""
    problems, queries = Problems(), []
    for line, given in _inputs(path, among, problems):
        with problems.at(f"{path}, line {line}"):
            if isinstance(given, dict):
                given = defaults | {name: value for name, value in given.items() if value not in (None, "")}
            queries.append(as_query(given, among))
    problems.raise_any()
    if not queries:
        raise CocogenError(f"{path} holds no inputs.")
    return queries


def _inputs(path: Path, among: Benchmarks, problems: Problems) -> Iterable[tuple[int, Any]]:
    if path.suffix.lower() == ".txt":
        return numbered_lines(path)
    if is_json(path) or is_parquet(path):
        return read_records(path, (), problems)
    for benchmark in sorted(among, key=lambda benchmark: -len(benchmark.input_fields)):
        if has_columns(path, benchmark.input_fields):
            return read_records(path, benchmark.input_fields, problems)
    records = (benchmark.origin.input_records(path) for benchmark in among)
    return next(filter(None, records), []) or read_records(path, among[0].input_fields, problems)
