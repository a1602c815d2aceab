"""A stand-in for a user's benchmark whose code was not asked for, made from what its run declares of it.

Reading a run never loads code that the run names. Scores need none, as long as each metric is a mean.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from cocogen_tasks.benchmarks.base import AnyBenchmark, Benchmark, main_metric
from cocogen_tasks.benchmarks.stored import restored
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.files.records import Record
from cocogen_tasks.runs.signature import Signature

#: From a name to a built-in benchmark, or to one in an include path.
Known = Callable[[str], AnyBenchmark | None]


class WithoutCode(Benchmark[Any, Any]):
    """A user's benchmark whose code is not loaded. Its examples have no input, and its structures are JSON."""

    structure_type = object

    def __init__(self, name: str, declared: Record | None) -> None:
        self.name = name
        if not declared or any(metric["needs_code"] for metric in declared["metrics"]):
            self._refuse()
        self.headline = tuple(dict.fromkeys([declared["skill_from"], *declared["headline"]]))
        self.metrics = tuple(
            Metric(m["name"], m["better"], about=m["about"], scale=m["scale"]) for m in declared["metrics"]
        )

    def from_record(self, record: Record) -> tuple[None, Any]:
        return None, record["gold"]

    def title(self, given: Any) -> str:
        return ""

    def _refuse(self, *_: Any, **named: Any) -> NoReturn:
        raise CocogenError(f"This needs the code of the benchmark {self.name}. Give its folder with --include-path.")

    to_record = nothing = measure = figure = _refuse


def require_code(benchmark: AnyBenchmark) -> None:
    if isinstance(benchmark, WithoutCode):
        benchmark._refuse()


def declaration(benchmark: AnyBenchmark) -> Record:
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
    return {"metrics": metrics, "headline": list(benchmark.headline), "skill_from": main_metric(benchmark).name}


def benchmark_of(signature: Signature, declared: Record | None, known: Known) -> AnyBenchmark:
    benchmark = known(signature.benchmark)
    return restored(benchmark, signature.options) if benchmark else WithoutCode(signature.benchmark, declared)
