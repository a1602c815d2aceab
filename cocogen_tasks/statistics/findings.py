"""All that is asked of one contest: its verdict, and the narrower questions about formats, models and tags.

One question has the contest's whole chance of a false claim. The others follow it up, and claim a difference only if
it has found one. So among equal contestants, all of them together are wrong no more often than one is.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.statistics.contest import Contest, Contestant, Showing
from cocogen_tasks.statistics.significance import mean_of
from cocogen_tasks.statistics.verdict import Verdict, decide

#: From a tag to the contest on the examples of each of its values.
ByTag = Callable[[str], Mapping[Any, Contest]]
#: A row for each model and setting, with the same formats in the same order.
Grid = list[list[Contestant]]


@dataclass(frozen=True)
class Dependence:
    """Whether the best format depends on the model."""

    #: Among each model's formats.
    verdicts: list[Verdict]

    @property
    def formats(self) -> list[str]:
        return [one.format for one in self.verdicts[0].contest.contestants]

    @property
    def good_for_all(self) -> list[str]:
        poor = {place.contestant.format for one in self.verdicts for place in one.places if not place.good_enough}
        return [name for name in self.formats if name not in poor]

    @property
    def depends(self) -> bool | None:
        """No if one format is good enough for every model, and yes if each is beaten for some. Else not known."""
        if self.good_for_all:
            return False
        places = (place for one in self.verdicts for place in one.places)
        return {place.contestant.format for place in places if place.standing == "beaten"} == set(self.formats) or None


@dataclass(frozen=True)
class Findings:
    by: str | None
    #: Those of the question that was asked. A tag has one for each value, and any other question has one under None.
    asked: dict[Any, Verdict]
    whole: Verdict
    #: Under `format` and `model`, where there are several of both.
    narrower: dict[str, Verdict]
    dependence: Dependence | None
    #: Those that the means over models and formats leave out, since the others lack their format or their model does.
    left_out: list[Contestant]
    #: Sentences on the rows that it rests on, if those are not all.
    notes: list[str] = field(default_factory=list)

    @property
    def finds_a_difference(self) -> bool:
        return any(verdict.finds_a_difference for verdict in self.asked.values())


def findings_of(contest: Contest, by: str | None, by_tag: ByTag, may_differ: bool = True) -> Findings:
    grid = _grid(contest.contestants)
    means = {
        "format": replace(contest, contestants=[_mean(own, model="", setting="") for own in zip(*grid, strict=True)]),
        "model": replace(contest, contestants=[_mean(own, format="") for own in grid]),
    }
    if by is None or by in means:
        parts: Mapping[Any, Contest] = {None: means[by] if by else contest}
    elif contest.is_race:
        raise CocogenError(f"A race has no verdict by {by}. Give its command again without --race.")
    else:
        parts = by_tag(by)
    asked = {value: decide(replace(one, level=one.level / len(parts)), may_differ) for value, one in parts.items()}
    follows_up = any(verdict.finds_a_difference for verdict in asked.values())
    whole = decide(contest, follows_up) if by else asked[None]
    in_grid = {one for own in grid for one in own}
    left_out = [one for one in contest.contestants if one not in in_grid]
    if len(grid) < 2 or len(grid[0]) < 2:
        return Findings(by, asked, whole, {}, None, left_out if by in means else [])
    narrower = {name: asked[None] if name == by else decide(one, follows_up) for name, one in means.items()}
    each = [decide(replace(contest, contestants=own, level=contest.level / len(grid)), follows_up) for own in grid]
    return Findings(by, asked, whole, narrower, Dependence(each), left_out)


def _grid(contestants: Sequence[Contestant]) -> Grid:
    """The largest in which every model has every format. A mean over others would favour who skipped the hard ones."""
    rows = [
        {one.format: one for one in own} for own in grouped(contestants, lambda one: (one.model, one.setting)).values()
    ]
    shared = [name for name in rows[0] if all(name in row for row in rows)]
    grids = (
        [[row[name] for name in formats] for row in rows if row.keys() >= set(formats)]
        for formats in dict.fromkeys([*map(tuple, rows), tuple(shared)])
    )
    return max(grids, key=lambda grid: (len(grid) * len(grid[0]), len(grid[0])))


def _mean(alike: Sequence[Contestant], **names: Any) -> Contestant:
    """In a race, over the rounds that all of them took part in."""
    showings = tuple(
        Showing(fmean(one.score for one in own), mean_of([one.merit for one in own]))
        for own in zip(*(one.showings for one in alike), strict=False)
    )
    units = [unit for unit in alike[0].expenses if all(unit in one.expenses for one in alike)]
    expenses = {unit: fmean(one.expenses[unit] for one in alike) for unit in units}
    return replace(alike[0], showings=showings, expenses=expenses, **names)
