"""One score for a model: its mean `skill` over the tasks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.report.leaderboard import shared_ranks, source_of
from cocogen_tasks.results.floors import SKILL
from cocogen_tasks.results.labels import describe_settings
from cocogen_tasks.results.pairing import current
from cocogen_tasks.results.pooling import skill_of, suites
from cocogen_tasks.results.run import known_mean
from cocogen_tasks.results.series import Series, grouped
from cocogen_tasks.results.significance import LEVEL, Difference, Estimate, mean_of


@dataclass
class Entry:
    """One model in one format under one setting."""

    suite: list[Series]
    setting: str
    estimate: Estimate
    rank: int = 0

    @property
    def model(self) -> str:
        return self.suite[0].model

    @property
    def format(self) -> str:
        return self.suite[0].signature.format

    @cached_property
    def skill(self) -> Difference:
        return self.estimate.test().within(-math.inf, 1)

    def tokens(self, kind: str) -> float | None:
        return known_mean([series.tokens(kind) for series in self.suite])

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("rank", "model", "format", "setting")},
            SKILL: self.skill.value,
            "interval": self.skill.interval,
            "benchmarks": {series.benchmark.name: series.value(SKILL) for series in self.suite},
            **{f"{kind}_tokens": self.tokens(kind) for kind in ("prompt", "answer")},
        }


@dataclass(frozen=True)
class Overall:
    """Entries that were all run on the same examples of the same benchmarks."""

    entries: list[Entry]
    #: How many others were run on only some of those.
    left_out: int

    @property
    def benchmarks(self) -> list[str]:
        return [series.benchmark.name for series in self.entries[0].suite]

    @property
    def where(self) -> str:
        suite = self.entries[0].suite
        sources = dict.fromkeys(source_of(series.first) for series in suite)
        return f"{' and '.join(sources)}, {sum(series.runs[0].size for series in suite)} examples"

    def to_json(self) -> dict[str, Any]:
        return {"benchmarks": self.benchmarks, "rows": [entry.to_json() for entry in self.entries]}


def make_overall(found: Sequence[Series]) -> list[Overall]:
    """The one with the most tasks first. Runs with no sample log, or from before `skill`, have no part in it."""
    newest = current(found, of_each_checkpoint=True, quietly=True)
    skills = {series: skill for series in newest if (skill := skill_of(series))}
    described, entries = describe_settings(list(skills)), []
    for suite in suites(sorted(skills, key=lambda series: series.benchmark.position)):
        shots = span([count for series in suite for count in series.shots_used])
        setting = [f"{shots} shots"] if shots else []
        setting += dict.fromkeys(text for series in suite for text in described[series])
        entries.append(Entry(suite, ", ".join(setting), mean_of([skills[series] for series in suite])))
    by_tests = grouped(entries, lambda entry: frozenset(frozen(one.identity.test_set) for one in entry.suite))
    tables = []
    for tests, own in sorted(by_tests.items(), key=lambda item: -len(item[0])):
        if any(tests < other for other in by_tests):
            continue
        own.sort(key=lambda entry: (-entry.skill.value, entry.model))
        ranks = shared_ranks(own, lambda _: True, lambda a, b: (a.estimate - b.estimate).test().p_value < LEVEL)
        for entry, rank in zip(own, ranks, strict=True):
            entry.rank = rank
        tables.append(Overall(own, sum(len(partial) for other, partial in by_tests.items() if other < tests)))
    return tables
