"""What a run found, in a few plain sentences for each benchmark."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from cocogen_tasks.report.failures import glossary, outcomes
from cocogen_tasks.report.leaderboard import Board, make_boards
from cocogen_tasks.report.numbers import counted, dollars, score
from cocogen_tasks.results.comparison import Comparison, advantage_of, compare_pair, gap_cautions, series_cautions
from cocogen_tasks.results.fields import field_totals
from cocogen_tasks.results.gate import POWER
from cocogen_tasks.results.series import Series
from cocogen_tasks.results.significance import LEVEL

_MOST_NAMED = 3
#: A gap below this share of the metric's range is not worth settling.
_NEGLIGIBLE = 0.005


def conclusions(found: Sequence[Series]) -> dict[str, list[str]]:
    """Sentences, by the title of their benchmark."""
    boards = (board for board in make_boards(found) if board.metric == board.run.benchmark.main_metric)
    return {f"{board.run.benchmark.name} ({board.where})": list(_Conclusion(board).sentences()) for board in boards}


def ranked(board: Board) -> list[Series]:
    """The best first. Of equals, the one with the fewest tokens."""
    metric = board.metric
    return sorted(board.series, key=lambda one: (-round(metric.merit(one.value(metric.name)), 9), _tokens(one) or 0))


class _Conclusion:
    def __init__(self, board: Board) -> None:
        self.board, self.metric = board, board.metric
        self.leader, *rivals = ranked(board)
        self.settings = {series: row.setting for row in board.runs for series in row.series.values()}
        # The leader's other formats and settings, and each other model at its best.
        best = {one.model: one for one in reversed(rivals)}
        rivals = [one for one in rivals if one.model == self.leader.model or best[one.model] is one]
        self.tests = [compare_pair(self.leader, one, [self.metric])[0] for one in rivals]

    def name(self, series: Series) -> str:
        form = series.signature.format
        namesakes = [one for one in self.settings if (one.model, one.signature.format) == (series.model, form)]
        setting = f" ({self.settings[series]})" if len(namesakes) > 1 else ""
        return (
            f"{form}{setting}"
            if series.model == self.leader.model and series is not self.leader
            else f"{series.model} as {form}{setting}"
        )

    def listed(self, tests: Sequence[Comparison]) -> str:
        return _and([f"{self.name(one.b)} ({score(one.b.value(self.metric.name))})" for one in tests])

    def sentences(self) -> Iterator[str]:
        value, floor = self.leader.value(self.metric.name), self.board.floor
        yield f"{self.name(self.leader)} {'leads with' if self.tests else 'has'} {self.metric.name} {score(value)}."
        if floor is not None and self.metric.merit(value) <= self.metric.merit(floor):
            yield f"That is no better than the {score(floor)} of an answer that needs no model."
        beaten, open_ = ([one for one in self.tests if (one.better == "a") == is_so] for is_so in (True, False))
        if beaten:
            yield f"Its lead is more than noise over {self.listed(beaten)}."
        if open_:
            yield f"It is within noise of {self.listed(open_)}."
        if doubtful := [self.name(one.b) for one in self.tests if one.depends_on_reading]:
            yield f"The gap to {_and(doubtful)} depends on reading: it changes without unreadable or repaired answers."
        omissions = (note for one in self.tests for note in gap_cautions(one.a, one.b) if "were parsed" not in note)
        yield from (f"Note that {note}." for note in dict.fromkeys(omissions))
        faults = (
            note for one in self.settings for note in series_cautions(one) if "refused" in note or "server cut" in note
        )
        yield from (f"Note that {note}." for note in faults)
        if self.tests and self.leader.prompts == 1:
            yield "That holds for this one prompt only."
        yield from self._cost([one.b for one in open_])
        yield from self._failures()
        if open_:
            yield self._to_settle(open_[0])

    def _cost(self, equals: Sequence[Series]) -> Iterator[str]:
        if not (spent := _tokens(self.leader)):
            yield "Its tokens were not counted, since the back end reports none."
            return
        prompt, answer = self.leader.tokens("prompt"), self.leader.tokens("answer")
        yield f"It takes {prompt:,.0f} prompt tokens and {answer:,.0f} answer tokens for an example."
        if (cost := self.leader.cost) is not None:
            yield f"A thousand examples cost {dollars(1000 * cost)}."
            if (cheaper := min(equals, key=_cost, default=None)) and cheaper.cost is not None and cheaper.cost < cost:
                yield f"Within noise of it, {self.name(cheaper)} costs {dollars(1000 * cheaper.cost)}."
            return
        cheapest = min(equals, key=lambda one: _tokens(one) or math.inf, default=self.leader)
        if (saving := 1 - (_tokens(cheapest) or spent) / spent) >= 0.01:
            yield f"Within noise of it, {self.name(cheapest)} takes {saving:.0%} fewer."

    def _failures(self) -> Iterator[str]:
        lost: Counter[str] = Counter()
        for run in self.leader.runs:
            lost.update(outcomes(run).lost)
        if not lost:
            yield "Nothing fails: all of its answers are right."
            return
        ((kind, amount),) = lost.most_common(1)
        meaning = glossary(self.leader.benchmark).get(kind, "")
        yield f"What fails most is {kind}, with {amount / lost.total():.0%} of the lost score. {meaning}".strip()
        fields = [(name, counts) for name, counts in field_totals(self.leader.runs).items() if any(counts[1:])]
        if worst := [f"{name} ({sum(own[1:]):,} of {sum(own):,} values)" for name, own in fields[:_MOST_NAMED]]:
            yield f"The {'fields that fail' if worst[1:] else 'field that fails'} most: {_and(worst)}."

    def _to_settle(self, test: Comparison) -> str:
        """The noise of examples falls with their number. That of a few seeds does not."""
        estimate, size, rival = advantage_of(test.a, test.b, self.metric), test.a.first.size, self.name(test.b)
        gap, whole, of_examples = abs(estimate.value), estimate.test(), estimate.on_these_prompts().test()
        if (least := of_examples.least_found(LEVEL, POWER)) is None:
            return f"One example can't tell it from {rival}. Try at least 30 more examples."
        if gap < _NEGLIGIBLE * self.metric.scale:
            return f"The gap to {rival} is too small for more examples to be worth it, so choose by cost."
        ahead, more = f"To settle the gap of {gap:.3f} to {rival} would take", _more_examples(size, least / gap)
        if whole.error**2 > 1.5 * of_examples.error**2 or not more:
            examples = f"at least {counted(more, 'more example')} and " if more else "no more examples, but "
            return f"{ahead} {examples}more draws of shots, as with --prompts 32."
        # The prompts stay as few as they are, and a test over few prompts needs a clearer gap.
        more = max(more, _more_examples(size, (whole.least_found(LEVEL, POWER) or 0) / gap))
        return f"{ahead} about {counted(more, 'more example')}."


def _more_examples(size: int, too_noisy_by: float) -> int:
    """Rounded up to two digits."""
    more = max(math.ceil(size * too_noisy_by**2) - size, 0)
    unit: int = 10 ** max(len(str(more)) - 2, 0)
    return math.ceil(more / unit) * unit


def _tokens(series: Series) -> float | None:
    prompt, answer = series.tokens("prompt"), series.tokens("answer")
    return None if prompt is None or answer is None else prompt + answer


def _cost(series: Series) -> float:
    return math.inf if series.cost is None else series.cost


def _and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
