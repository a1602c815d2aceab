"""A benchmark's examples and structures as files keep them, and a benchmark as a file names it."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.origin import Chosen, Rules
from cocogen_tasks.core.errors import adapter
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import field_of, values_of
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import Record


def structure_to_json(benchmark: AnyBenchmark, structure: Any) -> Any:
    if benchmark.structure_type is object:
        return structure
    # A user's None is a value. In our own structures it is a part that they lack.
    is_ours = benchmark.structure_type.__module__.startswith("cocogen_tasks.")
    return adapter(benchmark.structure_type).dump_python(structure, mode="json", by_alias=True, exclude_none=is_ours)


def structure_from_json(benchmark: AnyBenchmark, content: Any) -> Any:
    return adapter(benchmark.structure_type).validate_python(content)


def example_to_json(benchmark: AnyBenchmark, example: Example[Any, Any]) -> Record:
    """Writes an example as the store keeps it. A user's own structure is there as JSON too, for lack of its code."""
    record = benchmark.to_record(example.input, example.gold)
    if not type(benchmark).__module__.startswith("cocogen_tasks."):
        record = record | {"gold": structure_to_json(benchmark, example.gold)}
    beside = {name: dict(labels) for name, labels in (("tags", example.tags), ("marks", example.marks)) if labels}
    return {"id": example.id, "record": record, **beside}


def example_from_json(benchmark: AnyBenchmark, content: Record) -> Example[Any, Any]:
    given, gold = benchmark.from_record(content["record"])
    return Example(content["id"], given, gold, content.get("tags", {}), content.get("marks", {}))


def checksum_of_examples(benchmark: AnyBenchmark, examples: Iterable[Example[Any, Any]], rules: Rules) -> str:
    """Gives a checksum of the examples' content, which does not depend on how their file was saved."""
    content = [[example.id, benchmark.to_record(example.input, example.gold)] for example in examples]
    return hashlib.sha256(json.dumps([content, sorted(rules.relations)]).encode()).hexdigest()


def content_of(benchmark: AnyBenchmark, example: Example[Any, Any]) -> tuple[str, str]:
    """Gives checksums of an example's input and of all of it, by which a row is known in data that has grown."""
    return digest(example.input), digest(benchmark.to_record(example.input, example.gold))


def checksums_by_field(example: Example[Any, Any]) -> dict[str, str]:
    """Gives a checksum of each field's gold values. The input is mixed in, so that no label can be guessed from it."""
    values = (pair for pair in values_of(example.gold) if pair[1] not in (None, [], {}))
    fields = grouped(values, lambda pair: field_of(pair[0]))
    return {name: digest(example.input, [value for _, value in pairs])[:6] for name, pairs in fields.items()}


def restored(benchmark: AnyBenchmark, options: Chosen) -> AnyBenchmark:
    """Configures a benchmark as a stored run had it, with no data. An option that names code is never followed."""
    chosen = {option.name: options.get(option.name, option.default) for option in benchmark.options}
    if not all(option.is_inert(chosen[option.name]) for option in benchmark.options):
        return benchmark
    return benchmark.configured(chosen | {"data": None, "split": None})
