"""Fits the rule that says which of a contestant's values to accept, and finds the checkers that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Vector
from cocogen_tasks.prompting.confidence import FOLDS, ConfidenceRule, features_of
from cocogen_tasks.prompting.shots import gist_of_input, in_random_order
from cocogen_tasks.runs.checked import AnswerSource, CheckedRow, Reader, checked_rows, sources_of
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.promise import Threshold, step_for, steps_of

USUAL_PRECISION = 0.95
FEWEST_LABELLED = 10
#: Checkers are added until they accept at most this share of the values less than all of them together.
_NEAR_ENOUGH = 0.02


@dataclass(frozen=True)
class FittedRule:
    """A rule on some checkers, with what it gives on the labelled rows."""

    rule: ConfidenceRule
    steps: list[Threshold]
    #: The mean log loss of the confidences, by which two fits are compared.
    loss: float

    def share_at(self, precision: float) -> float:
        return step.share if (step := step_for(self.steps, precision)) else 0.0


def fitted(rows: Sequence[CheckedRow], groups: Sequence[int], checkers: Sequence[str]) -> FittedRule:
    """Fits a logistic regression for each fold on the rows of the others. Rows of one group are copies."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    features = [described for row in rows for described in features_of(row.claims, checkers)]
    are_right = np.array([leaf.outcome == "right" for row in rows for leaf in row.scored or ()], dtype=bool)
    sizes = [len(row.claims) for row in rows]
    folds, clusters = np.repeat([row.fold for row in rows], sizes), np.repeat(groups, sizes)
    # One right and one wrong value of which nothing is known keep a fit possible where all values are right.
    matrix = (vectorizer := DictVectorizer()).fit_transform([*features, {"any": 1.0}, {"any": 1.0}])
    labels, weights = np.append(are_right, [True, False]), []
    for fold in range(FOLDS):
        others = np.append(folds != fold, [True, True])
        model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(matrix[others], labels[others])
        named = zip(vectorizer.feature_names_, model.coef_[0].round(6).tolist(), strict=True)
        weights.append({name: weight for name, weight in named if weight})
    rule = ConfidenceRule(list(checkers), weights)
    confidences: Vector = np.array(
        [rule.confidence(described, fold) for described, fold in zip(features, folds, strict=True)]
    )
    has_value = np.array([claim.value is not None for row in rows for claim in row.claims], dtype=bool)
    confidences, are_right, clusters = confidences[has_value], are_right[has_value], clusters[has_value]
    loss = -np.log(np.maximum(np.where(are_right, confidences, 1 - confidences), 1e-4)).sum() / max(len(confidences), 1)
    return FittedRule(rule, steps_of(confidences, are_right, clusters), float(loss))


@dataclass(frozen=True)
class Sorting:
    """A contestant's rows, with all that it takes to sort their values into the accepted and those to check."""

    series: Series
    answerer: AnswerSource
    checkers: list[AnswerSource]
    rows: list[CheckedRow]
    precision: float
    #: The runs that could not be checkers, since they have answered too few of its rows.
    left_out: list[str]

    @classmethod
    def of(
        cls,
        series: Series,
        others: Sequence[Series],
        reader: Reader,
        precision: float,
        only: Sequence[Run] = (),
        most_rows: int | None = None,
    ) -> "Sorting":
        """Sorts the first run of `series`. Its votes check it, and its other seeds and `others`, or `only` some."""
        if isinstance(precision, bool) or not isinstance(precision, int | float) or not 0 < precision < 1:
            raise CocogenError(f"The precision must be a number between 0 and 1, such as 0.95, and not {precision!r}.")
        source, *sources = sources_of([series, *others], reader)
        wanted = {run.answers_key for run in only}
        sources = [other for other in sources if not only or other.run.answers_key in wanted]
        labelled = {sample.example.id for sample in source.samples if sample.example.gold is not None}
        checkers = [
            other for other in sources if 2 * len(labelled & {it.example.id for it in other.samples}) > len(labelled)
        ]
        left_out = [other.name for other in sources if other not in checkers]
        if source.task and source.task.options.votes > 1:
            checkers.insert(0, source)
        if not checkers:
            few = f" These have answered at most half of its rows: {'; '.join(left_out)}." if left_out else ""
            raise CocogenError(f"{source.name} has no second answer to be checked against.{few} {_advice(series)}")
        samples = [*series.first.samples, *series.first.unlabelled]
        if most_rows and len(samples) > most_rows:
            samples = [
                series.first.by_id[row.id]
                for row in in_random_order([sample.example for sample in series.first.samples])
            ]
        return cls(series, source, checkers, checked_rows(source, checkers, samples[:most_rows]), precision, left_out)

    @cached_property
    def evidence(self) -> list[CheckedRow]:
        if len(rows := [row for row in self.rows if row.is_evidence]) < FEWEST_LABELLED:
            raise CocogenError(
                f"A triage needs at least {FEWEST_LABELLED} labelled rows that every checker has answered, and about "
                f"100 to promise much. There are {len(rows)}. A row with a draft label counts once that is checked."
            )
        return rows

    @cached_property
    def _copies(self) -> list[int]:
        numbers: dict[str, int] = {}
        texts = (gist_of_input(self.answerer.run.benchmark, row.example.input) for row in self.evidence)
        return [numbers.setdefault(text, len(numbers)) for text in texts]

    def _fit(self, checkers: Sequence[str]) -> FittedRule:
        return fitted(self.evidence, self._copies, checkers)

    @cached_property
    def fit(self) -> FittedRule:
        return self._fit([checker.name for checker in self.checkers])

    @cached_property
    def step(self) -> Threshold | None:
        """The one that keeps the promise, if any does."""
        return step_for(self.fit.steps, self.precision)

    @cached_property
    def rule(self) -> ConfidenceRule:
        return replace(self.fit.rule, threshold=self.step.threshold if self.step else None)

    @cached_property
    def attainable(self) -> float:
        """The precision that was asked for, or else the highest in whole hundredths that can be promised."""
        most = max((step.promised for step in self.fit.steps), default=0.0)
        return self.precision if self.step else int(100 * most) / 100

    def worthwhile(self) -> list[tuple[AnswerSource, float]]:
        """Adds the checker that tells the most for its price, until the rest add next to nothing.

        It gives those checkers in order, each with the share of the values that is accepted up to it.
        """
        prices = {source: 0.0 if source is self.answerer else source.dollars for source in self.checkers}
        if None in prices.values():
            prices = dict.fromkeys(prices, 1.0)
        chosen: list[tuple[AnswerSource, float]] = []
        fit, enough = self._fit([]), self.fit.share_at(self.attainable) - _NEAR_ENOUGH
        while len(chosen) < len(self.checkers) and (not chosen or chosen[-1][1] < enough):
            names = [source.name for source, _ in chosen]
            fits = {source: self._fit([*names, source.name]) for source in self.checkers if source.name not in names}
            gains = {
                source: (fit.loss - fitted_rule.loss) / max(prices[source] or 0, 1e-12)
                for source, fitted_rule in fits.items()
            }
            fit = fits[best := max(gains, key=gains.__getitem__)]
            chosen.append((best, fit.share_at(self.attainable)))
        return chosen


def _advice(series: Series) -> str:
    if series.signature.shots is None or not series.signature.shots_used:
        return "Store another model's answers in this folder, with `cocogen run` or `cocogen score`."
    if not series.signature.shots:
        return "Give its `cocogen run` command again with a second model, or with --votes 3."
    return (
        "Give its `cocogen run` command again with --seeds 1,2,3, so that other shots check it, or add a second model."
    )
