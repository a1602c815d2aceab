"""Simulates contests through the product's own procedure, and prints how often its claims are false and gaps are found.

In the grid, each example has an effect of 0.15, each answer noise of 0.2, and each of a contestant's prompts an effect
of 0.02. `--only awkward` plays the scores that are hard on a test, and `--only real --scores FILE` draws real ones.
"""

import argparse
import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from cocogen_tasks.core.metric import Metric, field_f1
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.findings import Findings, findings_of
from cocogen_tasks.statistics.multiple_tests import rounds
from cocogen_tasks.statistics.racing import to_ask_next
from cocogen_tasks.statistics.significance import Estimate
from cocogen_tasks.statistics.verdict import Verdict, decide

#: The numbers of prompts and of seeds.
DESIGNS = {"one prompt": (1, 1), "4 prompts": (4, 1), "32 prompts": (32, 1), "3 seeds": (1, 3)}
METRICS = {
    "graded": Metric("graded"),
    "right or wrong": Metric("right or wrong"),
    "corpus": Metric("corpus", corpus=lambda totals, _: field_f1(totals)),
}


def contest_of(merits: list[list[Estimate]], sizes: tuple[int, ...], formats: int) -> Contest:
    """Makes a contest of models in so many formats. In a race, each has only the rounds that it would be asked."""

    def after(counts: list[int]) -> Contest:
        contestants = [
            Contestant(str(at), str(at // formats), str(at % formats), tuple(one.value for one in own), tuple(own))
            for at, own in enumerate(own[:count] for own, count in zip(merits, counts, strict=True))
        ]
        return Contest(contestants, Metric("score"), 0.02, rounds=sizes)

    contest = after([1] * len(merits))
    while contest.is_race and (wanted := to_ask_next(decide(contest))):
        contest = after([one.rounds + (one in wanted) for one in contest.contestants])
    return contest


def falsehoods(verdict: Verdict, truth: np.ndarray) -> set[str]:
    """Says what is false in a verdict: a `claim` that one beats another, or a `bound` on what one loses."""
    loss, found = truth.max() - truth, set()
    results = list(map(verdict.result_of, verdict.contest.contestants))
    least, most = np.array([(one.loss_at_least, one.loss_at_most) for one in results]).T
    if (verdict.evidence.beats & (truth[:, None] <= truth + 1e-9)).any():
        found.add("claim")
    if (most < loss - 1e-9).any() or (least > loss + 1e-9).any():
        found.add("bound")
    return found


def all_falsehoods(found: Findings, truth: np.ndarray) -> set[str]:
    """Says the same of a verdict and all of its narrower questions together."""
    checked = [(found.whole, truth)]
    if found.narrower:
        grid = truth.reshape(len(found.within_models), -1)
        checked += [(found.narrower["format"], grid.mean(axis=0)), (found.narrower["model"], grid.mean(axis=1))]
        checked += zip(found.within_models, grid, strict=True)
    return set().union(*itertools.starmap(falsehoods, checked))


@dataclass(frozen=True)
class Case:
    contestants: int
    size: int
    design: str = "one prompt"
    metric: str = "graded"
    #: The effect of a prompt on the contestants in turn.
    prompt_effects: tuple[float, ...] = (0.02,)

    def statistics(self, draw: np.random.Generator, means: np.ndarray) -> np.ndarray:
        """By contestant, seed and example."""
        prompts, seeds = DESIGNS[self.design]
        spread = np.resize(self.prompt_effects, len(means))[:, None, None] * (prompts * seeds > 1)
        effects = draw.normal(0, spread, (len(means), seeds, prompts))
        level = means[:, None, None] + draw.normal(0, 0.15, self.size) + effects[..., np.arange(self.size) % prompts]
        if self.metric == "graded":
            return level + draw.normal(0, 0.2, level.shape)
        if self.metric == "right or wrong":
            return (draw.random(level.shape) < level).astype(float)
        fields = draw.integers(1, 9, self.size)
        right = draw.binomial(fields, level.clip(0, 1))
        wrong = draw.binomial(fields - right, 0.5)
        return np.stack([right, wrong, fields - right - wrong, draw.poisson(0.2, level.shape)], axis=-1).astype(float)

    def estimate(self, statistics: np.ndarray) -> Estimate:
        metric, clusters = METRICS[self.metric], np.arange(statistics.shape[1]) % DESIGNS[self.design][0]
        rows = np.array([metric.pseudovalues(own) for own in statistics])
        value = fmean(metric.corpus(own.sum(axis=0), len(own)) for own in statistics) if metric.corpus else rows.mean()
        return Estimate.of(value, rows, clusters=tuple(clusters.tolist()))

    def contest(self, draw: np.random.Generator, means: np.ndarray, is_race: bool = False) -> Contest:
        sizes = rounds(self.size) if is_race else (self.size,)
        merits = [[self.estimate(own[:, :size]) for size in sizes] for own in self.statistics(draw, means)]
        return contest_of(merits, sizes, formats=6)


def false_alarms(case: Case, trials: int, is_race: bool = False) -> float:
    """Gives the share of contests among equals in which anything is claimed, in the narrower questions too."""
    draw, means = np.random.default_rng([1, case.contestants, case.size]), np.full(case.contestants, 0.7)
    return fmean(bool(all_falsehoods(findings_of(case.contest(draw, means, is_race)), means)) for _ in range(trials))


def with_real_gaps(case: Case, trials: int, is_race: bool = False) -> dict[str, float]:
    """Half of the contestants are equally good, and the others are worse by up to twice what one pair could show."""
    draw, totals = np.random.default_rng([2, case.contestants, case.size]), defaultdict(list)
    steps = np.maximum(np.linspace(-1, 1, case.contestants), 0)
    draws = math.prod(DESIGNS[case.design])
    means = 0.75 - steps * min(2.5 / case.size**0.5 + (draws > 1) * 0.25 / draws**0.5, 0.5)
    is_real = means[:, None] > means
    for _ in range(trials):
        found = findings_of(case.contest(draw, means, is_race))
        totals["found"].append(found.whole.evidence.beats[is_real].mean())
        if case.metric == "graded":  # whose true losses are known
            totals["anything false with real gaps"].append(bool(all_falsehoods(found, means)))
    return {name: fmean(own) for name, own in totals.items()}


def told_by_more_examples(case: Case, loss: float, margin: float, trials: int, most: int = 50_000) -> float:
    """Gives the share of open questions on the last contestant that a new run of the advised size answers."""
    draw, told = np.random.default_rng([3, case.contestants, case.size]), []
    means = np.array([0.7] * (case.contestants - 1) + [0.7 - loss])

    def last(own: Case):
        contest = replace(own.contest(draw, means), margin=margin)
        return decide(contest).result_of(contest.contestants[-1])

    for _ in range(trials):
        if (more := last(case).more_examples) and more < most:
            design = "one prompt" if case.design == "one prompt" else "32 prompts"
            told.append(last(replace(case, size=case.size + more, design=design)).good_enough is not None)
    return fmean(told)


@dataclass(frozen=True)
class Awkward:
    """Scores that are hard on a test."""

    #: From a generator and a number of distinct rows to the scores by contestant and row.
    scores: Callable[[np.random.Generator, int], np.ndarray]
    truth: tuple[float, ...]
    formats: int = 1
    #: How many times each row is in the data.
    copies: int = 1

    def false_verdicts(self, size: int, trials: int, is_race: bool = False) -> dict[str, float]:
        """Gives the shares of verdicts with a false claim, with a false bound, and with either."""
        draw, found = np.random.default_rng([4, size]), []
        for _ in range(trials):
            rows = draw.permutation(np.repeat(np.arange(size // self.copies), self.copies))
            scores, sizes = self.scores(draw, size // self.copies)[:, rows], rounds(len(rows)) if is_race else (size,)
            merits = [
                [Estimate.of(own[:n].mean(), own[None, :n], copies=tuple(rows[:n].tolist())) for n in sizes]
                for own in scores
            ]
            found.append(all_falsehoods(findings_of(contest_of(merits, sizes, self.formats)), np.array(self.truth)))
        shares = {kind: fmean(kind in one for one in found) for kind in ("claim", "bound")}
        return shares | {"either": fmean(map(bool, found))}


def _losing(*kinds: tuple[float, float], **more) -> Awkward:
    """Each contestant is perfect, but for losing so much on such a share of the rows."""
    loss, share = np.array(kinds).T[:, :, None]
    truth = tuple((1 - loss * share).ravel().round(9))
    return Awkward(lambda draw, size: 1 - loss * (draw.random((len(kinds), size)) < share), truth, **more)


AWKWARD = {
    "one is unreadable on 3%, and an equal one loses 0.1 on 30%": _losing((1, 0.03), (0.1, 0.3)),
    "one is unreadable on 10%, and an equal one always loses 0.1": _losing((1, 0.1), (0.1, 1)),
    "five are unreadable on 5%, and an equal one loses 0.1 on half": _losing(*[(1, 0.05)] * 5, (0.1, 0.5)),
    "five are unreadable on 5%, and a better one loses 0.1 on 29%": _losing(*[(1, 0.05)] * 5, (0.1, 0.29)),
    "two equals are wrong on 0.5%": _losing((1, 0.005), (1, 0.005)),
    "each row is there three times": _losing((1, 0.3), (1, 0.3), copies=3),
    "three models differ, and their four formats are equal": _losing(
        *((0.5, share) for share in (0.1, 0.4, 0.7) for _ in range(4)), formats=4
    ),
    "one is the best, and five equals are far behind": _losing((0.5, 0.2), *[(0.5, 0.6)] * 5),
    "one is the best, and five equals are a little behind": _losing((0.5, 0.4), *[(0.5, 0.5)] * 5),
    "one is the best, and two equals are a little behind": _losing((0.5, 0.4), *[(0.5, 0.47)] * 2),
    "one is the best, and 17 equals are just outside the margin": _losing((0.5, 0.4), *[(0.5, 0.442)] * 17),
}


def on_real_scores(scores: np.ndarray, contestants: int, size: int, trials: int) -> dict[str, float]:
    """Draws contests from scores by model and question. A model's mean over all questions is its true score."""
    draw, bounds, totals = np.random.default_rng([5, contestants, size]), [], defaultdict(list)
    for _ in range(trials):
        own = scores[draw.choice(len(scores), contestants, replace=False)]
        rows, truth = own[:, draw.choice(own.shape[1], size, replace=False)], own.mean(axis=1)
        verdict = decide(contest_of([[Estimate.of(row.mean(), row[None])] for row in rows], (size,), formats=1))
        bounds.append(verdict.results[0].loss_at_most)
        totals["anything false"].append(bool(falsehoods(verdict, truth)))
        totals["one is good enough"].append(bool(verdict.recommended.good_enough))
        choice = verdict.position(verdict.recommended.contestant)
        totals["the choice is within the margin"].append(truth.max() - truth[choice] < verdict.contest.margin)
        totals["real gaps found"].append(verdict.evidence.beats[truth[:, None] > truth].mean())
    return {"the leader's median bound": float(np.median(bounds))} | {name: fmean(own) for name, own in totals.items()}


def _by_factor(results: dict[Case, tuple[int, dict[str, float]]]) -> None:
    for factor in (None, "contestants", "size", "design", "metric"):
        for value in dict.fromkeys(factor and getattr(case, factor) for case in results):
            own = [one for case, one in results.items() if not factor or getattr(case, factor) == value]
            cells = []
            for name in dict.fromkeys(name for _, shares in own for name in shares):
                weights, shares = zip(*((trials, one[name]) for trials, one in own if name in one), strict=True)
                cells.append(f"{name} {np.average(shares, weights=None if 'found' in name else weights):.1%}")
            print(f"  {factor or 'all'} {value or ''}: {sum(trials for trials, _ in own):,} trials, {', '.join(cells)}")
    worst = max(results, key=lambda case: results[case][1]["any claim among equals"])
    print(f"  the most claims among equals: {worst}, {results[worst]}", flush=True)


def play_the_grid(trials: int) -> None:
    for is_race, sizes in ((False, (24, 320, 2000)), (True, (320,))):
        results = {}
        for case in itertools.starmap(Case, itertools.product((2, 6, 18, 60), sizes, DESIGNS, METRICS)):
            if is_race and case.metric == "corpus" and case.contestants > 6:
                continue
            work = case.contestants * (case.size * DESIGNS[case.design][1] / 30 if case.metric == "corpus" else 1)
            own = max(int(trials * min(18 / (work * (6 if is_race else 1)), 1)), trials // 40)
            shares = {"any claim among equals": false_alarms(case, own, is_race)}
            results[case] = own, shares | with_real_gaps(case, max(own // 2, 1), is_race)
        print("Races" if is_race else "Verdicts")
        _by_factor(results)
    print("Any claim among 18 equals on 2,000 examples, where some are five times as moved by a prompt as the others")
    for design, others in itertools.product(("4 prompts", "3 seeds"), (1, 5, 17)):
        share = false_alarms(Case(18, 2000, design, prompt_effects=(0.05, *[0.01] * others)), trials)
        print(f"  {design}, one in {others + 1}: {share:.1%}")
    print("Open questions that the advised number of examples answers, with a margin of 0.05")
    for design, size, loss in itertools.product(("one prompt", "4 prompts"), (24, 100), (0, 0.15)):
        share = told_by_more_examples(Case(2, size, design), loss, 0.05, trials)
        print(f"  {design}, {size} examples, a true loss of {loss}: {share:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="For each case of the grid. The largest get fewer.")
    parser.add_argument("--only", choices=("grid", "awkward", "real"))
    parser.add_argument("--scores", type=Path, help="A CSV with a row for each question and a column for each model.")
    given = parser.parse_args()
    if given.only in (None, "awkward"):
        print("False verdicts on 24, 64, 100, 300 and 1,000 rows, and in a race on 300")
        for title, case in AWKWARD.items():
            shares = [case.false_verdicts(size, 5 * given.trials) for size in (24, 64, 100, 300, 1000)]
            shares.append(case.false_verdicts(300, given.trials, is_race=True))
            print(f"  {title}", flush=True)
            for kind in shares[0]:
                print(f"    {kind}: {', '.join(f'{own[kind]:.1%}' for own in shares)}")
    if given.only in (None, "real") and given.scores:
        scores = pd.read_csv(given.scores, index_col=0).to_numpy(float).T
        for contestants, size in ((6, 50), (6, 150), (len(scores), 150), (6, 500)):
            found = on_real_scores(scores, contestants, size, 5 * given.trials)
            print(f"{contestants} models, {size} rows: {', '.join(f'{name} {one:.3f}' for name, one in found.items())}")
    if given.only in (None, "grid"):
        play_the_grid(given.trials)


if __name__ == "__main__":
    main()
