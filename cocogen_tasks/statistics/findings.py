"""All that is asked of one contest: its verdict, and the narrower questions about formats, models and tags.

They share the contest's chance of a false claim. The question that the user has asked gets most of it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.racing import with_stops
from cocogen_tasks.statistics.significance import mean_of
from cocogen_tasks.statistics.verdict import Verdict, decide

#: From a tag to the contest on the examples of each of its values.
ByTag = Callable[[str], Mapping[Any, Contest]]
#: A row for each model and setting, with the same formats in the same order.
Grid = list[list[Contestant]]
#: The part of the chance of a false claim that the questions get which the user has not asked.
_SHARE_OF_FOLLOW_UPS = 0.2
#: The questions besides those that `--by` names.
_WHOLE, _WITHIN_MODELS = "the whole contest", "within each model"


@dataclass(frozen=True)
class Findings:
    by: str | None
    #: Those of the question that was asked. A tag has one for each value, and any other question has one under None.
    asked: dict[Any, Verdict]
    whole: Verdict
    #: Under `format` and `model`, where there are several of both.
    narrower: dict[str, Verdict]
    #: Where there are several of both, a verdict among the formats of each model.
    within_models: list[Verdict]
    #: Those that the means over models and formats leave out, since the others lack their format or their model does.
    left_out: list[Contestant]
    #: In a contest over several tasks, those that were run on only some of them.
    unranked: Sequence[Contestant] = ()

    @property
    def finds_a_difference(self) -> bool:
        return any(verdict.finds_a_difference for verdict in (*self.asked.values(), *self.narrower.values()))

    @property
    def formats_good_for_all(self) -> list[str]:
        """The formats that are good enough for every model."""
        by_format = grouped(
            (result for verdict in self.within_models for result in verdict.results),
            lambda result: result.contestant.format,
        )
        return [name for name, results in by_format.items() if all(result.good_enough for result in results)]

    @property
    def format_depends_on_model(self) -> bool | None:
        """Whether each format is beaten for some model. It is None while that is not known."""
        if self.formats_good_for_all:
            return False
        results = [result for verdict in self.within_models for result in verdict.results]
        beaten = {result.contestant.format for result in results if result.standing == "beaten"}
        return True if results and beaten == {result.contestant.format for result in results} else None


def findings_of(contest: Contest, by: str | None = None, by_tag: ByTag = lambda _: {}) -> Findings:
    grid = _grid(contest.contestants)
    is_crossed = len(grid) > 1 and len(grid[0]) > 1
    means = {"format": _by_format(grid), "model": _by_model(grid)}
    questions = {_WHOLE: [contest]}
    questions |= {
        name: [replace(contest, contestants=contestants)]
        for name, contestants in means.items()
        if is_crossed or name == by
    }
    if is_crossed:
        questions[_WITHIN_MODELS] = [replace(contest, contestants=row) for row in grid]
    values: list[Any] = [None]
    if by is not None and by not in means:
        if contest.is_race:
            raise CocogenError(f"A race has no verdict by {by}. Give its command again without --race.")
        parts = by_tag(by)
        values, questions[by] = list(parts), list(parts.values())
    levels = _levels(contest, list(questions), by or _WHOLE)
    found = {
        name: [decide(replace(part, level=levels[name] / len(contests))) for part in contests]
        for name, contests in questions.items()
    }
    found[_WHOLE] = [whole := with_stops(found[_WHOLE][0])]
    narrower = {name: found[name][0] for name in means if is_crossed}
    in_grid = {contestant for row in grid for contestant in row}
    left_out = [
        contestant for contestant in contest.contestants if contestant not in in_grid and (is_crossed or by in means)
    ]
    asked = dict(zip(values, found[by or _WHOLE], strict=True))
    return Findings(by, asked, whole, narrower, found.get(_WITHIN_MODELS, []), left_out)


def _levels(contest: Contest, questions: Sequence[str], asked: str) -> dict[str, float]:
    """Shares the chance of a false claim out among some questions."""
    if len(questions) == 1:
        return {asked: contest.level}
    levels = dict.fromkeys(questions, contest.level * _SHARE_OF_FOLLOW_UPS / (len(questions) - 1))
    if contest.is_race:  # its verdict is the one by which it was run, and it ends before it has used up its chance
        return levels | {_WHOLE: contest.level}
    return levels | {asked: contest.level * (1 - _SHARE_OF_FOLLOW_UPS)}


def _grid(contestants: Sequence[Contestant]) -> Grid:
    """Finds the largest grid in which every model has every format. Other means would favour who skipped the hard."""
    rows = [
        {contestant.format: contestant for contestant in group}
        for group in grouped(contestants, lambda contestant: (contestant.model, contestant.setting)).values()
    ]
    shared = [name for name in rows[0] if all(name in row for row in rows)]
    grids = (
        [[row[name] for name in formats] for row in rows if row.keys() >= set(formats)]
        for formats in dict.fromkeys([*map(tuple, rows), tuple(shared)])
    )
    return max(grids, key=lambda grid: (len(grid) * len(grid[0]), len(grid[0])))


def _by_format(grid: Grid) -> list[Contestant]:
    return [_mean(column, column[0].format, model="", setting="") for column in zip(*grid, strict=True)]


def _by_model(grid: Grid) -> list[Contestant]:
    """Gives each row's mean. It goes by its model, and by its setting too where a model has several."""
    models, means = [row[0].model for row in grid], []
    for row in grid:
        model, setting = row[0].model, row[0].setting
        means.append(_mean(row, f"{model} ({setting})" if models.count(model) > 1 else model, format=""))
    return means


def _mean(alike: Sequence[Contestant], name: str, **blank: Any) -> Contestant:
    """Gives the mean of some contestants. In a race, it is over the rounds that all of them took part in."""
    scores = tuple(map(fmean, zip(*(contestant.scores for contestant in alike), strict=False)))
    merits = tuple(map(mean_of, zip(*(contestant.merits for contestant in alike), strict=False)))
    units = [unit for unit in alike[0].expenses if all(unit in contestant.expenses for contestant in alike)]
    expenses = {unit: fmean(contestant.expenses[unit] for contestant in alike) for unit in units}
    return replace(alike[0], name=name, scores=scores, merits=merits, expenses=expenses, suite=(), **blank)
