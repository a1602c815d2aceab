"""proScript's two tasks."""

from cocogen_tasks.benchmarks.proscript.edges import EdgePrediction
from cocogen_tasks.benchmarks.proscript.generation import ScriptGeneration

BENCHMARKS = (ScriptGeneration(), EdgePrediction())
