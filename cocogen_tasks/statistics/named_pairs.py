"""The pairs that a user names to `compare`. Each keeps its own test, and all of one call are one family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.runs.pairing import Pair, suites
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.comparison import Comparison, chosen_metrics, shared_metrics, tested
from cocogen_tasks.statistics.estimates import skill_of
from cocogen_tasks.statistics.significance import LEVEL, Difference, holm, mean_of


@dataclass(frozen=True)
class Pooled:
    """The mean difference in `skill` over several tasks, each with the same weight."""

    #: Of each task's main metric.
    parts: Sequence[Comparison]
    difference: Difference
    p_adjusted: float

    @property
    def better(self) -> str | None:
        if self.p_adjusted >= LEVEL:
            return None
        return "a" if self.difference.value > 0 else "b"

    @property
    def depends_on_reading(self) -> bool:
        return any(part.depends_on_reading for part in self.parts)

    def to_json(self) -> dict[str, Any]:
        a, b = self.parts[0].a, self.parts[0].b
        return {
            "metric": SKILL,
            "a": {"model": a.model, "format": a.signature.format},
            "b": {"model": b.model, "format": b.signature.format},
            "benchmarks": [part.a.benchmark.name for part in self.parts],
            "shots": [part.a.signature.shots for part in self.parts],
            "difference": self.difference.value,
            "interval": self.difference.interval,
            "p_value": self.difference.p_value,
            "p_adjusted": self.p_adjusted,
            "better": self.better,
            "depends_on_reading": self.depends_on_reading,
        }


def compare(pairs: Sequence[Pair], names: Sequence[str] = ()) -> tuple[list[Comparison], list[Pooled]]:
    """The family is the same whichever metrics are named, so that to name fewer changes no result."""
    chosen = chosen_metrics(pairs, names)
    wants_others = any(
        metric.name not in (*a.benchmark.headline, SKILL)
        for (a, _), own in zip(pairs, chosen, strict=True)
        for metric in own
    )
    tests = {
        (pair, metric.name): tested(*pair, metric)
        for pair in pairs
        for metric in shared_metrics(*pair)
        if wants_others or metric.name in (*pair[0].benchmark.headline, SKILL)
    }
    means = _means_over_tasks(pairs)
    # Skill is the main metric rescaled, and so is a mean over one task. Neither is a further test.
    every = {key: one.difference for key, one in tests.items() if key[1] != SKILL}
    headline = {(pair, name): one for (pair, name), one in every.items() if name in pair[0].benchmark.headline}
    several = {suite: one for suite, one in means.items() if len(suite) > 1}
    adjusted = _adjusted({**every, **several}) | _adjusted({**headline, **several})

    def corrected(pair: Pair, name: str) -> Comparison:
        same_test = main_metric(pair[0].benchmark).name if name == SKILL else name
        return replace(tests[pair, name], p_adjusted=adjusted[pair, same_test])

    pooled = []
    for suite, difference in means.items():
        parts = [corrected(pair, main_metric(pair[0].benchmark).name) for pair in suite]
        pooled.append(Pooled(parts, difference, adjusted.get(suite, parts[0].p_adjusted)))
    return [corrected(pair, metric.name) for pair, own in zip(pairs, chosen, strict=True) for metric in own], pooled


def _adjusted(family: dict[Any, Difference]) -> dict[Any, float]:
    return dict(zip(family, holm([one.p_value for one in family.values()]), strict=True))


def _means_over_tasks(pairs: Sequence[Pair]) -> dict[tuple[Pair, ...], Difference]:
    """For each model and two formats, over the benchmarks in which both have `skill`."""
    means = {}
    for own in grouped(pairs, lambda pair: (pair[1].model, pair[1].signature.format)).values():
        partner = dict(own)
        for suite in suites(list(partner)):
            skills = {(a, partner[a]): (skill_of(a), skill_of(partner[a])) for a in suite}
            if gaps := {pair: ours - theirs for pair, (ours, theirs) in skills.items() if ours and theirs}:
                means[tuple(gaps)] = mean_of(list(gaps.values())).test()
    return means
