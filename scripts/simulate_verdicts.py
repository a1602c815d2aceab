"""Simulates contests through the product's own procedure, and prints how often its claims are false and gaps are found.

Each example has an effect of 0.15, each answer noise of 0.2, and each of a contestant's prompts an effect of 0.02.
"""

import argparse
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cocogen_tasks.core.metric import Metric, field_f1
from cocogen_tasks.statistics.contest import Contest, Contestant, Showing
from cocogen_tasks.statistics.findings import findings_of
from cocogen_tasks.statistics.rounds import rounds
from cocogen_tasks.statistics.significance import LEVEL, Estimate, gaps_among, holm
from cocogen_tasks.statistics.verdict import decide

#: The numbers of prompts and of seeds.
DESIGNS = {"one prompt": (1, 1), "4 prompts": (4, 1), "32 prompts": (32, 1), "3 seeds": (1, 3)}
METRICS = {
    "graded": Metric("graded"),
    "right or wrong": Metric("right or wrong"),
    "corpus": Metric("corpus", corpus=lambda totals, _: field_f1(totals)),
}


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

    def showing(self, statistics: np.ndarray) -> Showing:
        metric, clusters = METRICS[self.metric], np.arange(statistics.shape[1]) % DESIGNS[self.design][0]
        rows = np.array([metric.pseudovalues(own) for own in statistics])
        value = fmean(metric.corpus(own.sum(axis=0), len(own)) for own in statistics) if metric.corpus else rows.mean()
        return Showing(value, Estimate.of(value, rows, clusters=tuple(clusters.tolist())))

    def contest(self, draw: np.random.Generator, means: np.ndarray, is_race: bool = False) -> Contest:
        """Of models in up to six formats."""
        sizes = rounds(self.size) if is_race else (self.size,)
        contestants = [
            Contestant(str(at // 6), str(at % 6), "", tuple(self.showing(own[:, :size]) for size in sizes))
            for at, own in enumerate(self.statistics(draw, means))
        ]
        return Contest(contestants, self.metric, 0.02, rounds=sizes)


def false_alarms(case: Case, trials: int, is_race: bool = False) -> float:
    """The share of contests among equals in which anything is claimed, in the narrower questions too."""
    draw, count = np.random.default_rng([1, case.contestants, case.size]), 0
    for _ in range(trials):
        found = findings_of(case.contest(draw, np.full(case.contestants, 0.7), is_race), None, lambda _: {})
        follow_ups = [*found.narrower.values(), *(found.dependence.verdicts if found.dependence else ())]
        count += any(one.finds_a_difference for one in (found.whole, *follow_ups))
    return count / trials


def with_real_gaps(case: Case, trials: int, is_race: bool = False) -> dict[str, float]:
    """Half of the contestants are equally good, and the others are worse by up to twice what one pair could show."""
    draw, totals = np.random.default_rng([2, case.contestants, case.size]), defaultdict(list)
    steps = np.maximum(np.linspace(-1, 1, case.contestants), 0)
    draws = math.prod(DESIGNS[case.design])
    means = 0.75 - steps * min(2.5 / case.size**0.5 + (draws > 1) * 0.25 / draws**0.5, 0.5)
    is_real, pairs = means[:, None] > means, np.triu_indices(case.contestants, 1)
    for _ in range(trials):
        verdict = decide(contest := case.contest(draw, means, is_race))
        gaps, ours = (
            gaps_among([one.showings[-1].merit for one in contest.contestants], most_borrowed=0),
            verdict.who_beats_whom,
        )
        by_holm = (np.array(holm(gaps.p_value[pairs].tolist())) <= LEVEL) & (gaps.value[pairs] > 0)
        totals["found"].append(ours[is_real].mean())
        totals["found by Holm"].append(by_holm[is_real[pairs]].mean())
        totals["a false claim"].append(ours[~is_real].any())
        if case.metric == "graded":  # whose true losses are known
            bounds = np.array([verdict.place_of(one).loss_at_most for one in contest.contestants])
            totals["a false bound"].append((bounds < means.max() - means).any())
    return {name: fmean(own) for name, own in totals.items()}


def told_by_more_examples(case: Case, loss: float, margin: float, trials: int, most: int = 50_000) -> float:
    """The share of open questions on the last contestant that a new run of the advised size answers."""
    draw, told = np.random.default_rng([3, case.contestants, case.size]), []
    means = np.array([0.7] * (case.contestants - 1) + [0.7 - loss])

    def last(own: Case):
        contest = replace(own.contest(draw, means), margin=margin)
        return decide(contest).place_of(contest.contestants[-1])

    for _ in range(trials):
        if (place := last(case)).more_examples and place.more_examples < most:
            design = "32 prompts" if place.needs_prompts else case.design
            told.append(
                last(replace(case, size=case.size + place.more_examples, design=design)).good_enough is not None
            )
    return fmean(told)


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
    print(f"  the most claims among equals: {worst}, {results[worst]}")
    behind = [case for case, (_, one) in results.items() if one["found"] < one["found by Holm"]]
    print(f"  cases with fewer gaps found than by Holm: {len(behind)} of {len(results)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="For each case. The largest cases get fewer.")
    trials = parser.parse_args().trials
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


if __name__ == "__main__":
    main()
