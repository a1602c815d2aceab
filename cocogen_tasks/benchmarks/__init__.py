"""The four benchmarks: each turns files into examples, and says how they are scored."""

from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark, Split
from cocogen_tasks.benchmarks.explagraphs import ExplaGraphs
from cocogen_tasks.benchmarks.propara import ProPara
from cocogen_tasks.benchmarks.proscript import EdgePrediction, ScriptGeneration

BENCHMARKS: dict[str, Benchmark[Any, Any]] = {
    benchmark.name: benchmark for benchmark in (ScriptGeneration(), EdgePrediction(), ProPara(), ExplaGraphs())
}

__all__ = ["BENCHMARKS", "Benchmark", "Split"]
