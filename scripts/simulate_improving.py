"""Plays searches for a better prompt through the product's own race and test, and prints how often a gain is claimed.

Each search has nine candidates for the shots and then five for the format, as that of a schema has. Half of the rows
are untouched. "Best score" is the usual way: ask every candidate all rows, and take any that scores higher than yours.
"""

import argparse
from collections.abc import Mapping

import numpy as np

from cocogen_tasks.core.metric import Metric
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.multiple_tests import rounds
from cocogen_tasks.statistics.searching import best_of
from cocogen_tasks.statistics.significance import Estimate
from cocogen_tasks.statistics.verdict import decide

CANDIDATES, OF_SHOTS, REQUESTS = 14, 9, 1200


def contest_of(scores: list[np.ndarray], sizes: tuple[int, ...]) -> Contest:
    contestants = []
    for at, own in enumerate(scores):
        merits = [Estimate.of(own[:size].mean(), own[None, :size]) for size in sizes if size <= len(own)]
        contestants.append(Contestant(str(at), "", "", tuple(one.value for one in merits), tuple(merits)))
    return Contest(contestants, Metric("score"), 0.02, 1.0, rounds=sizes)


class Table:
    """A track on which every answer is known already."""

    def __init__(self, scores: np.ndarray) -> None:
        self.scores, self.rounds, self.asked = scores, rounds(scores.shape[1]), [0] * len(scores)

    @property
    def spent(self) -> float:
        return sum(self.asked)

    def cost(self, entrant: int, size: int) -> float:
        return max(size - self.asked[entrant], 0)

    def contest(self, sizes: Mapping[int, int]) -> tuple[list[int], Contest]:
        for entrant, size in sizes.items():
            self.asked[entrant] = max(self.asked[entrant], size)
        return list(sizes), contest_of([self.scores[at, :size] for at, size in sizes.items()], self.rounds)


def scores_of(random: np.random.Generator, rows: int, values: int, gain: float) -> np.ndarray:
    """Gives each row's share of right values. Rows differ in difficulty, and one candidate is better by `gain`."""
    chances = np.tile(random.beta(2, 1.2, rows), (CANDIDATES, 1))
    better = random.integers(1, CANDIDATES)
    chances[better] += (1 - chances[better]) * gain / (1 - 2 / 3.2)
    return random.binomial(values, chances) / values


def play(scores: np.ndarray) -> dict[str, float]:
    searched, untouched = np.array_split(scores, 2, axis=1)
    track = Table(searched[:, : REQUESTS // 4])
    winner = best_of(range(OF_SHOTS), track, 0.6 * REQUESTS)
    winner = best_of([winner, *range(OF_SHOTS, CANDIDATES)], track, REQUESTS)
    test = contest_of([untouched[winner], untouched[0]], (untouched.shape[1],))
    means = scores.mean(axis=1)
    return {
        "improve claims a gain": decide(test).beats(*test.contestants),
        "the best score claims one": means.max() > means[0],
        "the gain that it claims": means.max() - means[0],
        "requests of the search": track.spent,
    }


def simulate(rows: int, values: int, gain: float, times: int) -> dict[str, float]:
    random = np.random.default_rng([rows, values, round(100 * gain)])
    played = [play(scores_of(random, rows, values, gain)) for _ in range(times)]
    return {name: float(np.mean([one[name] for one in played])) for name in played[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1000)
    times = parser.parse_args().times
    for gain in (0, 0.1):
        for rows in (60, 400):
            for values, kind in ((1, "right or wrong"), (4, "four values")):
                found = ", ".join(f"{name} {share:.3f}" for name, share in simulate(rows, values, gain, times).items())
                print(f"true gain {gain}, {rows} rows, {kind}: {found}", flush=True)
