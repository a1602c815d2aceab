"""Whether a run is worse than its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.metrics.base import Metric
from cocogen_tasks.results.comparison import Comparison, compare, merit
from cocogen_tasks.results.series import Series, pair_up
from cocogen_tasks.results.significance import LEVEL, holm


@dataclass(frozen=True)
class Worse:
    id: str
    before: float
    after: float


@dataclass(frozen=True)
class Check:
    """In `comparison`, a is the run and b the baseline."""

    comparison: Comparison
    p_adjusted: float
    regression: bool
    worse: list[Worse]

    def to_json(self) -> dict[str, Any]:
        own = {"p_adjusted": self.p_adjusted, "regression": self.regression, "worse": list(map(vars, self.worse))}
        return self.comparison.to_json() | own


def check(run: Sequence[Series], baseline: Sequence[Series], metrics: Sequence[str], tolerance: float) -> list[Check]:
    pairs = pair_up(run, baseline, same_task=True)
    if missing := [series for series in baseline if all(series is not old for _, old in pairs)]:
        raise CocogenError(
            "\n".join(f"The baseline has {series}, which is missing from the run." for series in missing)
        )
    for new, old in pairs:
        if lost := [name for name in metrics if name in old.first.values and name not in new.first.values]:
            raise CocogenError(f"The baseline has {lost[0]} for {old.signature.task}, and the run does not.")
    found = compare(pairs, metrics)
    adjusted = holm([comparison.advantage.p_value for comparison in found])
    return [
        Check(comparison, p, comparison.advantage.value < -tolerance and p < LEVEL, _worse(comparison))
        for comparison, p in zip(found, adjusted, strict=True)
    ]


def _worse(comparison: Comparison) -> list[Worse]:
    """The examples whose own score fell, the largest fall first."""
    new, old, metric = comparison.a, comparison.b, comparison.metric
    found = [Worse(name, _own_score(old, metric, name), _own_score(new, metric, name)) for name in new.ids]
    if metric.better == "nearer":
        gaps = [abs(merit(side, metric, new)[1].mean(axis=0)) for side in (new, old)]
        falls = list(gaps[0] - gaps[1])
    else:
        falls = [(one.before - one.after) * (1 if metric.better == "higher" else -1) for one in found]
    return [one for fall, one in sorted(zip(falls, found, strict=True), key=lambda pair: -pair[0]) if fall > 1e-5]


def _own_score(series: Series, metric: Metric, name: str) -> float:
    return fmean(metric.value([run.by_id[name].statistics[metric.name]]) for run in series.runs)
