"""A stand-in for a user's benchmark whose code was not asked for, made from what its run declares of it.

Reading a run never loads code that the run names. Scores need none, as long as each metric is a mean.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.files.records import Record

#: From a name to a built-in benchmark, or to one in an include path.
Known = Callable[[str], Benchmark[Any, Any] | None]


def declaration(benchmark: Benchmark[Any, Any]) -> dict[str, Any]:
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


def _needs_code(name: str) -> CocogenError:
    return CocogenError(f"This needs the code of the benchmark {name}. Give its folder with --include-path.")


class Declared(Benchmark[Any, Any]):
    """Its inputs are records, and its structures are JSON."""

    def from_record(self, record: Record) -> tuple[Any, Any]:
        return None, record["gold"]

    def structure_to_json(self, structure: Any) -> Any:
        return structure

    def title(self, given: Any) -> str:
        return ""

    def _refuse(self, *_: Any) -> NoReturn:
        raise _needs_code(self.name)

    to_record = nothing = measure = figure = structure_from_json = input_text = _refuse  # type: ignore[assignment]


def benchmark_of(name: str, declared: dict[str, Any] | None, known: Known) -> Benchmark[Any, Any]:
    if benchmark := known(name):
        return benchmark
    if not declared or any(metric["needs_code"] for metric in declared["metrics"]):
        raise _needs_code(name)
    members = {
        "name": name,
        "metrics": tuple(
            Metric(m["name"], m["better"], about=m["about"], scale=m["scale"]) for m in declared["metrics"]
        ),
        "headline": tuple(declared["headline"]),
        "skill_from": declared["skill_from"],
    }
    stand_in: Benchmark[Any, Any] = type(name, (Declared,), members)()
    return stand_in
