"""The benchmarks, one folder each. A folder's `benchmark.py` lists its own as `BENCHMARKS`.

This file imports nothing until a name is asked for, so that `cocogen --help` stays quick.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cocogen_tasks.benchmarks.base import Benchmark, Split
    from cocogen_tasks.benchmarks.graphs import GraphBenchmark
    from cocogen_tasks.core.metric import Measurement, Metric

    BENCHMARKS: dict[str, Benchmark[Any, Any]]

__all__ = ["BENCHMARKS", "Benchmark", "GraphBenchmark", "Measurement", "Metric", "Split"]


@cache
def _built_in() -> "dict[str, Benchmark[Any, Any]]":
    found = []
    for module in pkgutil.iter_modules(__path__):
        if module.ispkg:
            found += import_module(f"{__name__}.{module.name}.benchmark").BENCHMARKS
    return {benchmark.name: benchmark for benchmark in sorted(found, key=lambda benchmark: benchmark.position)}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "BENCHMARKS":
        return _built_in()
    return getattr(import_module(f"{__name__}.{'graphs' if name == 'GraphBenchmark' else 'base'}"), name)
