"""One score for a model: its mean `skill` over the tasks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.prompting.planning import as_shots, span
from cocogen_tasks.report.leaderboard import Board, source_of
from cocogen_tasks.report.verdicts import findings_json, standing_json
from cocogen_tasks.runs.cautions import describe_settings
from cocogen_tasks.runs.pairing import suites
from cocogen_tasks.runs.run import known_mean
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.contest import Contest, Contestant, Question, Showing
from cocogen_tasks.statistics.entrants import expenses
from cocogen_tasks.statistics.estimates import skill_of
from cocogen_tasks.statistics.findings import Findings, findings_of
from cocogen_tasks.statistics.significance import Difference, Estimate, mean_of
from cocogen_tasks.statistics.verdict import Place


@dataclass(eq=False)
class Entry:
    """One model in one format under one setting."""

    suite: list[Series]
    setting: str
    estimate: Estimate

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
            **{name: getattr(self, name) for name in ("model", "format", "setting")},
            SKILL: self.skill.value,
            "interval": self.skill.interval,
            "benchmarks": {series.benchmark.name: series.value(SKILL) for series in self.suite},
            **{f"{kind}_tokens": self.tokens(kind) for kind in ("prompt", "answer")},
        }


@dataclass(frozen=True)
class Overall:
    """Entries that were all run on the same examples of the same benchmarks."""

    places: dict[Entry, Place]
    findings: Findings
    #: Those that were run on only some of those, and so have no rank.
    left_out: list[Entry]

    @property
    def entries(self) -> list[Entry]:
        return list(self.places)

    @property
    def benchmarks(self) -> list[str]:
        return [series.benchmark.name for series in self.entries[0].suite]

    @property
    def where(self) -> str:
        suite = self.entries[0].suite
        sources = dict.fromkeys(source_of(series.first) for series in suite)
        size = f"{sum(series.runs[0].size for series in suite)} examples"
        return f"{next(iter(sources))}, {size}" if len(sources) == 1 else size

    @property
    def floor_not_passed(self) -> float | None:
        return 0.0 if self.entries[0].skill.value <= 0 else None

    def to_json(self) -> dict[str, Any]:
        rows = [entry.to_json() | standing_json(place) for entry, place in self.places.items()]
        verdict = findings_json(self.findings, self.floor_not_passed) if self.benchmarks[1:] else None
        return {"benchmarks": self.benchmarks, "rows": rows, "verdict": verdict}


def make_overall(boards: Sequence[Board], question: Question) -> list[Overall]:
    """The one with the most tasks first. Races have no part in it, nor runs with no sample log or without `skill`."""
    board_of = {series: board for board in boards if not board.is_race for series in board.logged}
    skills = {series: skill for series in board_of if (skill := skill_of(series))}
    described, entries = describe_settings(list(skills)), []
    for suite in suites(sorted(skills, key=lambda series: series.benchmark.origin.position)):
        shots = span([count for series in suite for count in series.shots_used])
        setting = [as_shots(shots)] if shots else []
        setting += dict.fromkeys(text for series in suite for text in described[series])
        entries.append(Entry(suite, ", ".join(setting), mean_of([skills[series] for series in suite])))
    by_tests = grouped(entries, lambda entry: frozenset(board_of[one].key for one in entry.suite))
    tables = []
    for tests, own in sorted(by_tests.items(), key=lambda item: -len(item[0])):
        if any(tests < other for other in by_tests):
            continue
        own.sort(key=lambda entry: (-entry.skill.value, entry.model))
        board = board_of[own[0].suite[0]]
        if len(tests) == 1 and board.findings:  # the task has its verdict, and a second one could only disagree
            findings, contestants = board.findings, [board.contestants[entry.suite[0]] for entry in own]
        else:
            contestants = list(map(_contestant, own))
            by = question.by if question.by in ("format", "model") else None  # a tag is one task's
            findings = findings_of(Contest(contestants, SKILL, question.margin_on(1)), by, lambda _: {})
        places = dict(zip(own, map(findings.whole.place_of, contestants), strict=True))
        tables.append(
            Overall(places, findings, [one for other, some in by_tests.items() if other < tests for one in some])
        )
    return tables


def _contestant(entry: Entry) -> Contestant:
    showing = Showing(entry.estimate.value, entry.estimate)
    return Contestant(entry.model, entry.format, entry.setting, (showing,), expenses(entry.suite))
