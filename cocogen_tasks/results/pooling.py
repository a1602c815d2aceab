"""Scores over several tasks, by their mean skill."""

from collections.abc import Sequence

from cocogen_tasks.results.floors import SKILL
from cocogen_tasks.results.series import Series, grouped
from cocogen_tasks.results.significance import Estimate


def skill_of(series: Series) -> Estimate | None:
    """None for a run with no sample log, or from before `skill`."""
    metric = next((one for one in series.first.metrics if one.name == SKILL), None)
    return series.estimate(metric) if metric and series.has_samples else None


def suites(found: Sequence[Series]) -> list[list[Series]]:
    """One model's runs in one format under one setting, at most one for each benchmark."""

    def setting(series: Series) -> str:
        own = series.identity.settings | {"shots": bool(series.signature.shots)}
        # These have a default for each benchmark.
        shared = {name: own[name] for name in own if name not in ("max_gen_toks", "vote_share", "learned")}
        shared = {name: value for name, value in shared.items() if not name.endswith("_model")}
        return repr((series.model, series.signature.format, series.signature.is_own_data, sorted(shared.items())))

    result = []
    for alike in grouped(found, setting).values():
        if len({series.benchmark.name for series in alike}) == len(alike):
            result.append(alike)
            continue
        for part in grouped(alike, lambda series: series.signature.shots).values():
            by_benchmark = grouped(part, lambda series: series.benchmark.name)
            result += [part] if len(by_benchmark) == len(part) else [[series] for series in part]
    return result
