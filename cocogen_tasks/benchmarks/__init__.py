"""The benchmarks, each in a folder.

A folder's `benchmark.py` lists its `BENCHMARKS`, and its `__init__.py` their `OPTIONS`. Every command reads those
options, so nothing heavy is imported until a name is asked for.
"""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cocogen_tasks.core.options import PREFIX, SHARED, Option

if TYPE_CHECKING:
    from cocogen_tasks.benchmarks.base import Benchmark
    from cocogen_tasks.benchmarks.graphs import GraphBenchmark
    from cocogen_tasks.benchmarks.origin import Split
    from cocogen_tasks.core.metric import Measurement, Metric

    BENCHMARKS: dict[str, Benchmark[Any, Any]]

__all__ = ["BENCHMARKS", "Benchmark", "GraphBenchmark", "Measurement", "Metric", "Option", "Split"]
_HOMES = {
    "Benchmark": "benchmarks.base",
    "GraphBenchmark": "benchmarks.graphs",
    "Measurement": "core.metric",
    "Metric": "core.metric",
    "Split": "benchmarks.origin",
}


def _folders() -> list[str]:
    return [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__) if module.ispkg]


@cache
def built_in_options() -> tuple[Option, ...]:
    return tuple(option for folder in _folders() for option in getattr(import_module(folder), "OPTIONS", ()))


def every_option() -> dict[str, Option]:
    return SHARED | {option.name: option for option in built_in_options()}


def implied_tasks(metadata: Mapping[str, Any]) -> list[str]:
    """Lists the tasks that the given options stand for, as `--schema` stands for `cocogen_schema`."""
    return [
        option.task for option in built_in_options() if option.task and metadata.get(PREFIX + option.name) is not None
    ]


@cache
def _built_in() -> "dict[str, Benchmark[Any, Any]]":
    found = [benchmark for folder in _folders() for benchmark in import_module(f"{folder}.benchmark").BENCHMARKS]
    return {benchmark.name: benchmark for benchmark in sorted(found, key=lambda benchmark: benchmark.origin.position)}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "BENCHMARKS":
        return _built_in()
    return getattr(import_module(f"cocogen_tasks.{_HOMES[name]}"), name)
