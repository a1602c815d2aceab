"""One verdict over several tasks, by their mean skill."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.results.comparison import compare_pair
from cocogen_tasks.results.floors import SKILL
from cocogen_tasks.results.pairing import Pair
from cocogen_tasks.results.series import Series, grouped
from cocogen_tasks.results.significance import LEVEL, Difference, Estimate, mean_of


@dataclass(frozen=True)
class Pooled:
    """The mean difference in `skill` over several tasks, each with the same weight."""

    pairs: Sequence[Pair]
    difference: Difference

    @property
    def better(self) -> str | None:
        if self.difference.p_value >= LEVEL:
            return None
        return "a" if self.difference.value > 0 else "b"

    @cached_property
    def depends_on_reading(self) -> bool:
        """Whether the gap on any of its tasks does."""
        return any(compare_pair(a, b, [a.benchmark.main_metric])[0].depends_on_reading for a, b in self.pairs)

    def to_json(self) -> dict[str, Any]:
        a, b = self.pairs[0]
        return {
            "metric": SKILL,
            "a": {"model": a.model, "format": a.signature.format},
            "b": {"model": b.model, "format": b.signature.format},
            "benchmarks": [first.benchmark.name for first, _ in self.pairs],
            "shots": [first.signature.shots for first, _ in self.pairs],
            "difference": self.difference.value,
            "interval": self.difference.interval,
            "p_value": self.difference.p_value,
            "better": self.better,
            "depends_on_reading": self.depends_on_reading,
        }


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


def pool(pairs: Sequence[Pair]) -> list[Pooled]:
    """For each model and two formats, over the benchmarks in which both have `skill`."""
    pooled = []
    for own in grouped(pairs, lambda pair: (pair[1].model, pair[1].signature.format)).values():
        partner = dict(own)
        for suite in suites(list(partner)):
            skills = {a: (skill_of(a), skill_of(partner[a])) for a in suite}
            gaps = {a: ours - theirs for a, (ours, theirs) in skills.items() if ours and theirs}
            if gaps:
                pooled.append(Pooled([(a, partner[a]) for a in gaps], mean_of(list(gaps.values())).test()))
    return pooled
