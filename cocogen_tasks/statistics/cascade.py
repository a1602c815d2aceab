"""A cascade asks two cheap contestants, and a dear one only where those disagree.

It is chosen on a third of the rows, and enters a verdict on the others, so that its choice can't flatter it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.confidence import are_the_same
from cocogen_tasks.prompting.shots import gist_of_input
from cocogen_tasks.runs.checked import AnswerSource, sources_of
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.contest import Contestant, Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.verdict import Verdict, decide

NAME = "cascade"
_FEWEST_ROWS, _MOST_CHOOSING, _MOST_CHEAP = 30, 500, 8


@dataclass(frozen=True)
class Cascade:
    """The answer of `first` stands where `second` has the same, and else `dear` is asked."""

    first: AnswerSource
    second: AnswerSource
    dear: AnswerSource

    def disputed(self, ids: Sequence[str]) -> set[str]:
        a, b, benchmark = self.first.run.by_id, self.second.run.by_id, self.first.run.benchmark
        return {name for name in ids if not are_the_same(benchmark, a[name].prediction, b[name].prediction)}

    def on(self, ids: Sequence[str]) -> tuple[Series, float, float]:
        """Gives its answers to these rows, the price of an example, and the share of the rows that are passed on."""
        disputed = self.disputed(ids)
        samples = [(self.dear if name in disputed else self.first).run.by_id[name] for name in ids]
        asked = [(self.first, ids), (self.second, ids), (self.dear, disputed)]
        dollars = math.fsum(source.run.cost(source.run.by_id[name]) or 0 for source, names in asked for name in names)
        run = replace(self.first.run, samples=samples, longer_name=NAME, label=NAME, race=None)
        return Series((run,)), dollars / len(ids), len(disputed) / len(ids)


@dataclass(frozen=True)
class JudgedCascade:
    cascade: Cascade
    #: Of all contestants and the cascade, on the rows that did not choose it.
    verdict: Verdict
    contestant: Contestant
    #: The dear contestant alone.
    rival: Contestant
    passed_on: float


def judged_cascade(found: Sequence[Series], question: Question) -> JudgedCascade | None:
    """Chooses and judges a cascade. None if prices are unknown, or no two are cheaper than the best."""
    size = max(series.first.size for series in found)
    found = [series for series in found if 2 * series.first.size > size]
    prices = {source: price for source in sources_of(found, lambda run: None) if (price := source.dollars) is not None}
    if len(prices) < 3:
        return None
    ids = [name for name in found[0].ids if all(name in series.first.by_id for series in found)]
    benchmark, rows = found[0].benchmark, found[0].first.by_id
    places = {name: int(digest(NAME, gist_of_input(benchmark, rows[name].example.input)), 16) for name in ids}
    choosing = sorted((name for name in ids if places[name] % 3 == 0), key=places.__getitem__)[:_MOST_CHOOSING]
    judging, metric = [name for name in ids if places[name] % 3], main_metric(benchmark)
    owners = {id(run): series for series in found for run in series.runs}
    if len(ids) < _FEWEST_ROWS or not (choosing and judging):
        return None

    def merit(series: Series) -> float:
        return metric.merit(series.value(metric.name))

    chosen_on = set(choosing)
    merits = {source: merit(owners[id(source.run)].on(chosen_on)) for source in prices}
    dear = max(prices, key=lambda source: (merits[source], -prices[source]))
    tried = {cascade: cascade.on(choosing) for cascade in _cascades(prices, dear)}
    if not (tried := {cascade: outcome for cascade, outcome in tried.items() if outcome[1] < prices[dear]}):
        return None
    least = (
        min(merits[dear], max(merit(outcome[0]) for outcome in tried.values())) - question.margin_on(metric.scale) / 2
    )
    cascade = min(
        (cascade for cascade in tried if merit(tried[cascade][0]) >= least), key=lambda cascade: tried[cascade][1]
    )
    series, dollars, passed_on = cascade.on(judging)
    entrants = [entry.on(set(judging)).changed(race=None) for entry in found]
    contest = contest_of(dict.fromkeys([*entrants, series], ""), metric, question)
    *others, contestant = contest.contestants
    contestant = replace(contestant, format="", expenses={"dollars": dollars})
    rival = others[found.index(owners[id(dear.run)])]
    return JudgedCascade(
        cascade, decide(replace(contest, contestants=[*others, contestant])), contestant, rival, passed_on
    )


def _cascades(prices: Mapping[AnswerSource, float], dear: AnswerSource) -> list[Cascade]:
    cheap = sorted((source for source in prices if source is not dear), key=prices.__getitem__)[:_MOST_CHEAP]
    return [Cascade(a, b, dear) for a, b in permutations(cheap, 2) if prices[a] + prices[b] < prices[dear]]
