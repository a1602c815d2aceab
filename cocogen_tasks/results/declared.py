"""A stand-in for a user's benchmark whose code was not asked for, made from what its run declares of it.

Reading a run never loads code that the run names. Scores need none, as long as each metric is a mean.
"""

from collections.abc import Callable
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.benchmarks.declaration import Declaration
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.results.signature import Signature

#: From a name to a built-in benchmark, or to one in an include path.
Known = Callable[[str], Benchmark[Any, Any] | None]


def declaration(benchmark: Declaration) -> dict[str, Any]:
    metrics = [
        {
            "name": metric.name,
            "better": metric.better,
            "about": metric.about,
            "scale": metric.scale,
            "needs_code": bool(metric.corpus or metric.of_gold),
        }
        for metric in benchmark.metrics
    ]
    return {"metrics": metrics, "headline": list(benchmark.headline), "skill_from": benchmark.main_metric.name}


def needs_code(name: str) -> CocogenError:
    return CocogenError(f"This needs the code of the benchmark {name}. Give its folder with --include-path.")


def benchmark_of(signature: Signature, declared: dict[str, Any] | None, known: Known) -> Declaration:
    if benchmark := known(name := signature.benchmark):
        return benchmark.restored(signature.options)
    if not declared or any(metric["needs_code"] for metric in declared["metrics"]):
        raise needs_code(name)
    stand_in = Declaration()
    stand_in.name, stand_in.headline, stand_in.skill_from = name, tuple(declared["headline"]), declared["skill_from"]
    stand_in.metrics = tuple(
        Metric(m["name"], m["better"], about=m["about"], scale=m["scale"]) for m in declared["metrics"]
    )
    return stand_in
