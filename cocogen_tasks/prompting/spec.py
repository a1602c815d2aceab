"""What a task's YAML file declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import Benchmark, built_in_options
from cocogen_tasks.core.options import Options
from cocogen_tasks.files.sourcecode import checksum_of_code
from cocogen_tasks.formats import DocumentFormat, Format, Notation


@dataclass(frozen=True)
class TaskSpec:
    name: str
    version: int
    benchmark: Benchmark[Any, Any]
    format: Format[Any, Any] | Notation
    shots: int | None = None
    #: Whether it runs on the bundled sample.
    sample: bool = False
    #: Text that stands before the examples.
    description: str = ""
    generation: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def code_checksum(self) -> str | None:
        return checksum_of_code([self.format, self.benchmark])

    def format_for(self, benchmark: Benchmark[Any, Any]) -> Format[Any, Any]:
        return DocumentFormat(benchmark.codec, self.format) if isinstance(self.format, Notation) else self.format

    def chosen(self, options: Options) -> dict[str, Any]:
        """The value of each of the benchmark's own options."""
        return {option.name: options.own.get(option.name, option.default) for option in self.benchmark.options}

    def benchmark_for(self, options: Options) -> Benchmark[Any, Any]:
        return self.benchmark.configured(self.chosen(options) | {"data": options.data, "split": options.split})

    def options(self, metadata: Mapping[str, Any]) -> Options:
        """Another built-in benchmark's option is no mistake, since a run gives all its tasks the same."""
        return Options.from_metadata(metadata, (*built_in_options(), *self.benchmark.options))
