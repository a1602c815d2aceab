"""Whether a run is worse than its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.runs.baseline import USABLE
from cocogen_tasks.runs.fields import field_names, with_fields
from cocogen_tasks.runs.overlap import RowsCompared, lined_up, share_their_data
from cocogen_tasks.runs.pairing import Pair, pair_up
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.comparison import Comparison, chosen_metrics, within_range
from cocogen_tasks.statistics.estimates import advantage_of, estimate_of, gold_values
from cocogen_tasks.statistics.significance import LEVEL, POWER, Difference, Estimate, holm, mean_of

#: `parsed` has collapsed when it is at most half of what it was, and lower by at least this.
LEAST_COLLAPSE = 0.25


@dataclass(frozen=True)
class Worse:
    id: str
    before: float
    after: float


@dataclass(frozen=True)
class Check:
    """In `comparison`, a is the run and b the baseline."""

    comparison: Comparison
    fixed_prompts: bool
    #: `significant`, `max_drop`, or neither.
    reasons: list[str]
    #: The smallest fall that it would have caught with a chance of `POWER`.
    could_miss: float | None
    worse: list[Worse]

    @property
    def regression(self) -> bool:
        return bool(self.reasons)

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("regression", "reasons", "fixed_prompts", "could_miss")}
        return self.comparison.to_json() | own | {"worse": list(map(vars, self.worse))}


@dataclass(frozen=True)
class Collapse:
    task: str
    model: str
    seed: int | None
    before: float
    after: float


@dataclass(frozen=True)
class Level:
    """A score beside the least that was asked for."""

    task: str
    model: str
    metric: str
    score: float
    least: float
    passed: bool


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    #: The mean change over the checks, turned so that a fall is negative. None for a single check.
    together: Difference | None
    collapses: list[Collapse]
    tolerance: float
    max_drop: float | None
    #: For each task whose data has changed since the baseline.
    rows: list[RowsCompared]
    levels: Sequence[Level] = ()
    #: The baseline's other contestants, which were not run again.
    left_out: Sequence[str] = ()
    #: The run's contestants that the baseline does not have.
    unchecked: Sequence[str] = ()
    #: Those that are the very runs of the baseline, so that their check shows nothing.
    unchanged: Sequence[str] = ()

    @property
    def fell_together(self) -> bool:
        return bool(self.together and self.together.value < -self.tolerance and self.together.p_value < LEVEL)

    @property
    def passed(self) -> bool:
        fell = self.fell_together or self.collapses or any(one.regression for one in self.checks)
        return not fell and all(one.passed for one in self.levels)

    def to_json(self) -> dict[str, Any]:
        together = self.together and {
            "change": self.together.value,
            "interval": self.together.interval,
            "p_value": self.together.p_value,
            "regression": self.fell_together,
        }
        return {
            "passed": self.passed,
            "tolerance": self.tolerance,
            "max_drop": self.max_drop,
            "checks": [one.to_json() for one in self.checks],
            "together": together,
            "collapses": list(map(vars, self.collapses)),
            "rows": list(map(vars, self.rows)),
            "levels": list(map(vars, self.levels)),
            "left_out": list(self.left_out),
            "unchecked": list(self.unchecked),
            "unchanged": list(self.unchanged),
        }


def check(
    run: Sequence[Series], baseline: Sequence[Series], metrics: Sequence[str], tolerance: float, max_drop: float | None
) -> Verdict:
    require_answers(baseline)
    usable: Sequence[str] = () if metrics else USABLE
    metrics = metrics or ["headline"]
    fields = [name for name in metrics if name in field_names([*run, *baseline])]
    matched = _pairs(run, baseline, metrics)
    both = [lined_up(new, _on_the_same_prompts(new, old)) for new, old in matched]
    pairs = [(with_fields(new, fields), with_fields(old, fields)) for new, old, _ in both]
    refuse_unknown(
        "metric",
        metrics,
        dict.fromkeys(
            ["headline", *(name for one in run for name in one.first.values), *field_names([*run, *baseline])]
        ),
    )
    usable = tuple(name for name in usable if any(name in a.first.values and name in b.first.values for a, b in pairs))
    tests = [
        (*pair, metric)
        for pair, own in zip(pairs, chosen_metrics(pairs, [*metrics, *usable]), strict=True)
        for metric in own
    ]
    if all(metric.name in usable for _, _, metric in tests):
        raise CocogenError(
            "The gate made no check, since the run and the baseline share none of the metrics that it was to check. "
            "Name one with --metric, or save the baseline again."
        )
    changes = [_as_asked(new, old, advantage_of(new, old, metric)) for new, old, metric in tests]
    advantages = [change.test() for change in changes]
    checks = []
    for (new, old, metric), advantage, p in zip(tests, advantages, holm([a.p_value for a in advantages]), strict=True):
        reasons = []
        if advantage.value < -tolerance and p < LEVEL:
            reasons.append("significant")
        if max_drop is not None and advantage.value < -max_drop:
            reasons.append("max_drop")
        least = advantage.least_found(LEVEL / len(tests), POWER)
        limits = [limit for limit in (None if least is None else max(least, tolerance), max_drop) if limit is not None]
        difference = _as_asked(new, old, estimate_of(new, metric) - estimate_of(old, metric)).test()
        comparison = Comparison(new, old, metric, within_range(difference, new, old, metric), advantage, p)
        checks.append(
            Check(comparison, _share_prompts(new, old), reasons, min(limits, default=None), _worse(comparison))
        )
    scaled = [change * (1 / metric.scale) for change, (_, _, metric) in zip(changes, tests, strict=True)]
    collapses = [one for pair in pairs for one in _collapses(*pair, tolerance)]
    rows = list(dict.fromkeys(own for _, _, own in both if own))
    together = mean_of(scaled).test() if len(scaled) > 1 else None
    left_out = [str(series) for series in baseline if all(series is not old for _, old in matched)]
    unchecked = [str(series) for series in run if all(series is not new for new, _ in matched)]
    unchanged = list(dict.fromkeys(new.first.contestant for new, old, _ in both if _is_unchanged(new, old)))
    return Verdict(checks, together, collapses, tolerance, max_drop, rows, (), left_out, unchecked, unchanged)


def levels(run: Sequence[Series], metrics: Sequence[str], least: float) -> list[Level]:
    """In each metric that was named, or else in the main one. Where less is better, `least` is the most."""
    found, fields = [], [name for name in metrics if name in field_names(run)]
    refuse_unknown("metric", metrics, ["headline", *{name: 0 for one in run for name in one.first.values}, *fields])
    for series in (with_fields(one, fields) for one in run):
        series.require_whole()
        names = [*metrics, *series.benchmark.headline * ("headline" in metrics)] or [main_metric(series.benchmark).name]
        for metric in (one for one in series.first.metrics if one.name in names):
            score = series.value(metric.name)
            passed = metric.merit(score) >= metric.merit(least) - 1e-9
            found.append(Level(series.signature.task, series.model, metric.name, score, least, passed))
    return found


def require_answers(baseline: Sequence[Series]) -> None:
    """Against answers that were never given, any run would pass."""
    for series in baseline:
        series.require_whole()
        for run in series.runs:
            if missing := sum("missing" in sample.flags for sample in run.samples):
                raise CocogenError(f"{series} can't be a baseline: {missing} of its {run.size} answers are missing.")
            if run.samples and all({"empty", "refused", "still_thinking"} & set(one.flags) for one in run.samples):
                raise CocogenError(f"{series} can't be a baseline: none of its answers has any text.")
    if not any(run.values.get("parsed", 1) for series in baseline for run in series.runs):
        raise CocogenError(f"{baseline[0]} can't be a baseline: none of its answers could be read.")


def _pairs(run: Sequence[Series], baseline: Sequence[Series], metrics: Sequence[str]) -> list[Pair]:
    # On a user's own data, one contestant may take another's place whatever its format or wording.
    is_successor = len(run) == len(baseline) == 1 and run[0].benchmark.has_fields
    pairs = _with_the_latest(pair_up(run, baseline, same_task=not is_successor), run)
    # On a user's own data the baseline may be a whole contest, of which only the winner is run again.
    rerun = [old for _, old in pairs if old.benchmark.has_fields]
    unmatched = [series for series in baseline if all(series is not old for _, old in pairs)]
    if missing := [series for series in unmatched if not any(share_their_data(series, old) for old in rerun)]:
        raise CocogenError(
            "\n".join(f"The baseline has {series}, which is missing from the run." for series in missing)
            + "\nTo guard one contestant alone, name it as you save: cocogen gate RUNS NAME --save-baseline FILE"
        )
    for new, old in pairs:
        if lost := [name for name in metrics if name in old.first.values and name not in new.first.values]:
            raise CocogenError(f"The baseline has {lost[0]} for {old.signature.task}, and the run does not.")
    return pairs


def _with_the_latest(pairs: list[Pair], run: Sequence[Series]) -> list[Pair]:
    """A name means what was last run under it. So a later run with other settings takes an earlier one's place."""

    def contestant(series: Series) -> tuple[str, str, str]:
        return series.first.called, series.signature.task, series.first.data_key

    matched = {new for new, _ in pairs}
    for own in grouped(pairs, lambda pair: contestant(pair[0])).values():
        new, old = max(own, key=lambda pair: pair[0].date)
        later = [
            one for one in run if one not in matched and contestant(one) == contestant(new) and one.date > new.date
        ]
        if last := [one for one in later if one.date == max(other.date for other in later)]:
            pairs = [*(pair for pair in pairs if pair[0] is not new), *((one, old) for one in last)]
    return pairs


def _is_unchanged(new: Series, old: Series) -> bool:
    """Whether they are one model with one prompt, and have the same score on every row."""
    if new.first.version_key != old.first.version_key or new.seeds != old.seeds or new.ids != old.ids:
        return False
    shared = [metric for metric in new.first.metrics if metric.name in old.first.values]
    return all(np.allclose(_own_scores(new, metric), _own_scores(old, metric), atol=1e-6) for metric in shared)


def _shots(run: Run) -> str:
    """Equal where each example was sent the same shots in the same task, whatever the model."""
    own = run.signature
    options = [own.settings.get(name) for name in ("shots", "examples", "prompts", "retriever")]
    return frozen(own.task, options, own.examples_checksum, own.prompt_seed)


def _prompts(series: Series) -> set[str]:
    return set(map(_shots, series.runs))


def _on_the_same_prompts(new: Series, old: Series) -> Series:
    """A run of fewer seeds is held to those seeds of the baseline."""
    if not _prompts(new) < _prompts(old):
        return old
    return Series(tuple(run for run in old.runs if _shots(run) in _prompts(new)))


def _share_prompts(new: Series, old: Series) -> bool:
    return _prompts(new) == _prompts(old)


def _as_asked(new: Series, old: Series, estimate: Estimate) -> Estimate:
    """The gate asks about this suite. Prompts that both sides share are part of it, and are no random draw."""
    return estimate.on_these_prompts() if _share_prompts(new, old) else estimate


def _collapses(new: Series, old: Series, tolerance: float) -> list[Collapse]:
    """Seed by seed, since one dead seed of three leaves two thirds of the answers."""
    found = []
    for run in new.runs:
        partners = [other for other in old.runs if _shots(other) == _shots(run)] or old.runs
        before, after = fmean(other.values.get("parsed", 0) for other in partners), run.values["parsed"]
        if after <= before / 2 and before - after >= LEAST_COLLAPSE and before - after > tolerance:
            found.append(Collapse(run.signature.task, new.model, run.signature.seed, before, after))
    return found


def _worse(comparison: Comparison) -> list[Worse]:
    """The examples whose own score fell, the largest fall first."""
    new, old, metric = comparison.a, comparison.b, comparison.metric
    before, after = _own_scores(old, metric), _own_scores(new, metric)
    if (gold := gold_values(new, metric)) is not None:
        falls = abs(after - gold) - abs(before - gold)
    else:
        falls = after - before if metric.better == "lower" else before - after
    order = np.argsort(-falls, kind="stable")
    return [Worse(new.ids[index], float(before[index]), float(after[index])) for index in order if falls[index] > 1e-5]


def _own_scores(series: Series, metric: Metric) -> Any:
    rows = [[metric.own_value(run.by_id[name].statistics[metric.name]) for name in series.ids] for run in series.runs]
    return np.mean(rows, axis=0)
