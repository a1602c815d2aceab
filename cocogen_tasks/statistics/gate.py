"""Whether a run is worse than its baseline. Each check is a contest of two: a is the run, and b the baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from scipy import special

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.runs import guarding
from cocogen_tasks.runs.baseline import USABLE
from cocogen_tasks.runs.changes import Change, changes_between
from cocogen_tasks.runs.overlap import RowsCompared, lined_up
from cocogen_tasks.runs.pairing import Pair
from cocogen_tasks.runs.parts import refuse_unknown_to, require_some_gold, with_parts
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import has_values, with_values_beside
from cocogen_tasks.statistics.comparison import Comparison, chosen_metrics, corrected
from cocogen_tasks.statistics.contest import Contestant
from cocogen_tasks.statistics.entrants import contest_on_shared_prompts
from cocogen_tasks.statistics.estimates import gold_values
from cocogen_tasks.statistics.parts import Fall, falls
from cocogen_tasks.statistics.significance import LEVEL, POWER, mean_of

#: `parsed` has collapsed when it is at most half of what it was, and lower by at least this.
LEAST_COLLAPSE = 0.25


@dataclass(frozen=True)
class Worse:
    id: str
    before: float
    after: float


@dataclass(frozen=True)
class Collapse:
    contestant: str
    task: str
    model: str
    seed: int | None
    before: float
    after: float


@dataclass(frozen=True)
class Minimum:
    """A score beside the least that was asked for."""

    contestant: str
    task: str
    model: str
    metric: str
    score: float
    least: float
    passed: bool


@dataclass(frozen=True)
class Gate:
    tolerance: float
    max_drop: float | None
    #: Each check, with the number of tests that its p-value is corrected for.
    checks: Sequence[tuple[Comparison, int]] = ()
    #: The mean of all checks, each as a share of its metric's range. None for a single check.
    together: Comparison | None = None
    #: For each run on a schema and its baseline, the fields and the classes that fell most or by more than noise.
    parts: Sequence[tuple[Pair, Sequence[Fall]]] = ()
    #: Whether such a fall fails, as it does unless the metrics were named.
    checks_parts: bool = False
    collapses: Sequence[Collapse] = ()
    minimums: Sequence[Minimum] = ()
    #: For each task whose data has changed since the baseline.
    rows: Sequence[RowsCompared] = ()
    #: The baseline's other contestants, which were not run again.
    left_out: Sequence[str] = ()
    #: The run's contestants that the baseline does not have.
    unchecked: Sequence[str] = ()
    #: Those that are the very runs of the baseline, so that their check shows nothing.
    unchanged: Sequence[str] = ()

    def has_fallen(self, check: Comparison) -> bool:
        """Says whether the run is worse by more than noise, and by more than the tolerance."""
        return check.better == "b" and check.advantage.value < -self.tolerance

    def reasons(self, check: Comparison) -> list[str]:
        """Says why a check fails, if it does."""
        is_too_far = self.max_drop is not None and check.advantage.value < -self.max_drop
        return [name for name, holds in (("significant", self.has_fallen(check)), ("max_drop", is_too_far)) if holds]

    def fails_on(self, fall: Fall) -> bool:
        return self.checks_parts and fall.p_adjusted < LEVEL and fall.before - fall.after > self.tolerance

    @cached_property
    def changes(self) -> list[tuple[Series, list[Change]]]:
        """The values that the run has fixed and broken, for each baseline on a schema."""
        return [(old, changes_between(old, new)) for (new, old), _ in self.parts]

    @property
    def passed(self) -> bool:
        fell = self.collapses or any(self.reasons(check) for check, _ in self.checks)
        fell = fell or any(self.fails_on(fall) for _, its_falls in self.parts for fall in its_falls)
        return not (fell or (self.together and self.has_fallen(self.together))) and all(m.passed for m in self.minimums)

    def could_miss(self, check: Comparison, tests: int) -> float | None:
        """Finds the smallest true fall that a check catches with a chance of `POWER`. None if it could miss any.

        The fall is taken to come from answers that fail outright. That is the noisiest way, and the hardest to catch.
        """
        gaps, widest = check.verdict.evidence.gaps, min(check.verdict.contest.widest, 1000 * check.metric.scale)
        if math.isinf(error := gaps.error[1, 0]):
            return None
        swing, level = gaps.swing[1, 0], LEVEL / tests
        error += swing  # one run may by luck show less noise than the next will have
        true = np.geomspace(1e-4 * check.metric.scale, widest, 2000)
        # The fall that is seen is larger than this with that chance. Half an example is for their being whole.
        seen = np.maximum(true - special.ndtri(POWER) * np.sqrt(error**2 + true * swing) - swing / 2, 0)
        noise = np.sqrt(error**2 + gaps.allowance[1, 0] + seen * swing)
        is_clear = seen > special.stdtrit(gaps.freedom[1, 0], 1 - level / 2) * noise
        is_caught = is_clear & (seen > swing * math.log2(2 / level)) & (seen > self.tolerance)
        if self.max_drop is not None:
            is_caught |= seen > self.max_drop + swing / 2
        return float(true[is_caught.argmax()]) if is_caught.any() else None

    def to_json(self) -> dict[str, Any]:
        together = self.together and {
            "change": self.together.advantage.value,
            "interval": self.together.advantage.interval,
            "p_value": self.together.advantage.p_value,
            "p_adjusted": self.together.p_adjusted,
            "regression": self.has_fallen(self.together),
        }
        checks = [
            check.to_json()
            | {
                "regression": bool(self.reasons(check)),
                "reasons": self.reasons(check),
                "fixed_prompts": guarding.share_prompts(check.a, check.b),
                "could_miss": self.could_miss(check, tests),
                "worse": list(map(vars, got_worse(check))),
            }
            for check, tests in self.checks
        ]
        return {
            "passed": self.passed,
            "tolerance": self.tolerance,
            "max_drop": self.max_drop,
            "checks": checks,
            "together": together,
            "parts": [
                fall.to_json() | {"regression": self.fails_on(fall)}
                for _, its_falls in self.parts
                for fall in its_falls
            ],
            "changes": [change.to_json() for _, its_changes in self.changes for change in its_changes],
            "collapses": list(map(vars, self.collapses)),
            "rows": list(map(vars, self.rows)),
            "levels": list(map(vars, self.minimums)),
            "left_out": list(self.left_out),
            "unchecked": list(self.unchecked),
            "unchanged": list(self.unchanged),
        }


def check_against(
    run: Sequence[Series], baseline: Sequence[Series], metrics: Sequence[str], tolerance: float, max_drop: float | None
) -> Gate:
    guarding.require_answers(baseline)
    matched = guarding.with_their_baselines(run, baseline, metrics)
    both = [lined_up(new, guarding.on_the_same_prompts(new, old)) for new, old in matched]
    refuse_unknown_to(run, metrics)
    pairs = [(with_parts(new, metrics), with_parts(with_values_beside(old, new), metrics)) for new, old, _ in both]
    require_some_gold([new for new, _ in pairs], metrics)
    tests = [Comparison.of(contest_on_shared_prompts(*pair, metric)) for pair, metric in _what_to_check(pairs, metrics)]
    of_schemas = [(new, old) for new, old in pairs if has_values(new)]
    checks, together, rivals = _in_two_families(tests, metrics, bool(of_schemas) and not metrics)
    return Gate(
        tolerance,
        max_drop,
        checks,
        together,
        parts=[(pair, falls(*pair, rivals * len(of_schemas))) for pair in of_schemas],
        checks_parts=not metrics,
        collapses=[collapse for pair in pairs for collapse in _collapses(*pair, tolerance)],
        rows=list(dict.fromkeys(rows for _, _, rows in both if rows)),
        left_out=[str(series) for series in baseline if all(series is not old for _, old in matched)],
        unchecked=[str(series) for series in run if all(series is not new for new, _ in matched)],
        unchanged=list(dict.fromkeys(new.name for new, old, _ in both if guarding.is_unchanged(new, old))),
    )


def _what_to_check(pairs: Sequence[Pair], metrics: Sequence[str]) -> list[tuple[Pair, Metric]]:
    """Gives each pair the metrics that were named, or else its headline and those of `USABLE` that it has."""
    usable = [name for name in USABLE if any(name in a.first.values and name in b.first.values for a, b in pairs)]
    chosen = chosen_metrics(pairs, metrics or ["headline", *usable])
    tests = [(pair, metric) for pair, its_metrics in zip(pairs, chosen, strict=True) for metric in its_metrics]
    if not any(metrics or metric.name not in usable for _, metric in tests):
        raise CocogenError(
            "The gate made no check, since the run and the baseline share none of the metrics that it was to check. "
            "Name one with --metric, or save the baseline again."
        )
    return tests


def _in_two_families(
    checks: Sequence[Comparison], named: Sequence[str], checks_parts: bool
) -> tuple[list[tuple[Comparison, int]], Comparison | None, int]:
    """Corrects the checks of the main or the named metrics together, and apart from them the rest and the mean of all.

    Only a fall fails, so each family raises a false alarm half as often as its level says. And a fall in the main
    metric that a leaderboard would call real is never explained away by the other checks.

    A schema's fields and classes are together one more member of the second family. They also get the shares of those
    members that can't fail, so the last that this gives is the number of members that they must share the level with.
    """
    mean = [_mean_of(checks)] if len(checks) > 1 else []
    first = [
        comparison
        for comparison in checks
        if comparison.metric.name in named or comparison.metric == main_metric(comparison.a.benchmark)
    ]
    others = [comparison for comparison in checks if all(comparison is not taken for taken in first)]
    size = len(others) + len(mean) + checks_parts
    judged = {comparison.sides: (comparison, len(first)) for comparison in corrected(first)}
    judged |= {comparison.sides: (comparison, size) for comparison in corrected([*others, *mean], checks_parts)}
    # No p-value is less than the sign test's. And where only one check moved, the mean fails only if that does.
    could_fail = sum(2 * 0.5 ** _rows_moved(comparison) * size < LEVEL for comparison in others)
    could_fail += sum(_rows_moved(comparison) > 0 for comparison in checks) > 1
    return (
        [judged[comparison.sides] for comparison in checks],
        judged[mean[0].sides][0] if mean else None,
        1 + could_fail,
    )


def _rows_moved(check: Comparison) -> int:
    ours, theirs = (side.pseudovalues(check.metric).mean(axis=0) for side in (check.a, check.b))
    return int((abs(ours - theirs) > 1e-6).sum())


def _mean_of(checks: Sequence[Comparison]) -> Comparison:
    sides = []
    for side, name in enumerate(("run", "baseline")):
        merit = mean_of([comparison.sides[side].merits[0] * (1 / comparison.metric.scale) for comparison in checks])
        sides.append(Contestant(name, "", "", (merit.value,), (merit,)))
    return Comparison.of(replace(checks[0].verdict.contest, contestants=sides, metric=Metric("mean"), widest=math.inf))


def minimums(run: Sequence[Series], metrics: Sequence[str], least: float) -> list[Minimum]:
    """Holds each metric that was named, or else the main one, to `least`. Where less is better, that is the most."""
    refuse_unknown_to(run, metrics)
    found, run = [], [with_parts(entry, metrics) for entry in run]
    require_some_gold(run, metrics)
    for series in run:
        series.require_whole()
        names = [*metrics, *series.benchmark.headline * ("headline" in metrics)] or [main_metric(series.benchmark).name]
        for metric in (metric for metric in series.first.metrics if metric.name in names):
            score = series.value(metric.name)
            passed = metric.merit(score) >= metric.merit(least) - 1e-9
            found.append(Minimum(series.name, series.signature.task, series.model, metric.name, score, least, passed))
    return found


def _collapses(new: Series, old: Series, tolerance: float) -> list[Collapse]:
    """Looks seed by seed, since one dead seed of three leaves two thirds of the answers."""
    found = []
    for run in new.runs:
        partners = [other for other in old.runs if guarding.shots_key(other) == guarding.shots_key(run)] or old.runs
        before, after = fmean(other.values.get("parsed", 0) for other in partners), run.values["parsed"]
        if after <= before / 2 and before - after >= LEAST_COLLAPSE and before - after > tolerance:
            found.append(Collapse(new.name, run.signature.task, new.model, run.signature.seed, before, after))
    return found


def got_worse(check: Comparison) -> list[Worse]:
    """Lists the examples whose own score fell, the largest fall first."""
    new, metric = check.a, check.metric
    before, after = check.b.scores_of_each(metric), new.scores_of_each(metric)
    if (gold := gold_values(new, metric)) is not None:
        falls = abs(after - gold) - abs(before - gold)
    else:
        falls = after - before if metric.better == "lower" else before - after
    order = np.argsort(-falls, kind="stable")
    return [Worse(new.ids[index], float(before[index]), float(after[index])) for index in order if falls[index] > 1e-5]
