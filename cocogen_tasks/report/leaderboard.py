"""All that some runs show: a board for each test set, and a verdict on the mean `skill` over the tasks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.prompting.planning import as_shots, span
from cocogen_tasks.report.boards import Board, make_boards, source_of, task_name
from cocogen_tasks.runs.cautions import describe_settings
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.pairing import suites
from cocogen_tasks.runs.run import known_mean
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.contest import Contestant, Question
from cocogen_tasks.statistics.entrants import contest_of_suites, mean_skill
from cocogen_tasks.statistics.estimates import skill_metric_of
from cocogen_tasks.statistics.findings import Findings, findings_of
from cocogen_tasks.statistics.significance import Difference
from cocogen_tasks.statistics.verdict import Result


@dataclass(frozen=True)
class Leaderboard:
    #: For each set of tasks that some contestants were all run on, the largest set first.
    overall: list[Findings]
    boards: list[Board]
    losses: Sequence[LossRun]

    @classmethod
    def of(cls, found: Sequence[Series], losses: Sequence[LossRun], question: Question) -> "Leaderboard":
        boards = make_boards(found, question)
        return cls(_overall(_main(boards), question) if question.metric in (None, SKILL) else [], boards, losses)

    @property
    def over_several_tasks(self) -> list[Findings]:
        return [findings for findings in self.overall if len(benchmarks_of(findings)) > 1]

    @property
    def main_boards(self) -> list[Board]:
        """One for each test set."""
        return _main(self.boards)


def _main(boards: Sequence[Board]) -> list[Board]:
    by_test_set = grouped(boards, lambda board: board.key).values()
    return [
        next((board for board in its_boards if board.metric == main_metric(board.run.benchmark)), its_boards[0])
        for its_boards in by_test_set
    ]


def _overall(boards: Sequence[Board], question: Question) -> list[Findings]:
    """Decides the contests over several tasks. Races take no part, nor do runs with no sample log or no `skill`."""
    board_of = {
        series: board for board in boards if not board.is_race for series in board.logged if skill_metric_of(series)
    }
    described, entrants = describe_settings(list(board_of)), []
    for suite in suites(sorted(board_of, key=lambda series: series.benchmark.origin.position)):
        shots = span([count for series in suite for count in series.shots_used])
        setting = [as_shots(shots)] if shots else []
        setting += dict.fromkeys(text for series in suite for text in described[series])
        entrants.append((suite, ", ".join(setting)))
    by_tests = grouped(entrants, lambda entrant: frozenset(board_of[series].key for series in entrant[0]))
    found = []
    for tests, group in sorted(by_tests.items(), key=lambda item: -len(item[0])):
        if any(tests < other for other in by_tests):
            continue
        # One task has its verdict already, and a second one could only disagree.
        if len(tests) > 1 or not (findings := board_of[group[0][0][0]].findings):
            by = question.by if question.by in ("format", "model") else None  # a tag is one task's
            findings = findings_of(contest_of_suites(group, question), by)
        lacking = (contest_of_suites(some, question) for other, some in by_tests.items() if other < tests)
        found.append(
            replace(findings, unranked=[contestant for contest in lacking for contestant in contest.contestants])
        )
    return found


def with_skill(overall: Findings) -> list[Result]:
    """Gives the results of the contestants that have `skill`, which a very old run lacks."""
    return [result for result in overall.whole.results if all(map(skill_metric_of, result.contestant.suite))]


def skill_of(contestant: Contestant) -> Difference:
    return mean_skill(contestant.suite).with_interval().within(-math.inf, 1)


def tokens_of(contestant: Contestant, kind: str) -> float | None:
    """Gives the tokens of an example, as the mean over a contestant's tasks."""
    return known_mean([series.tokens(kind) for series in contestant.suite])


def benchmarks_of(overall: Findings) -> list[str]:
    return [series.benchmark.name for series in overall.whole.results[0].contestant.suite]


def task_names(overall: Findings) -> list[str]:
    return [task_name(series.first) for series in overall.whole.results[0].contestant.suite]


def where_of(overall: Findings) -> str:
    suite = overall.whole.results[0].contestant.suite
    sources = dict.fromkeys(source_of(series.first) for series in suite)
    size = f"{sum(series.first.size for series in suite)} examples"
    return f"{next(iter(sources))}, {size}" if len(sources) == 1 else size
